package sshconfig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mitchellh/go-homedir"
	"github.com/stretchr/testify/require"
)

// writeConfig makes a new home directory, and writes ~/.ssh/config and further files, given as names and contents.
func writeConfig(t *testing.T, config string, more ...string) (home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	homedir.Reset()
	files := append([]string{"config", config}, more...)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(home, ".ssh", files[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return home
}

// Each case also runs through ssh itself, if it is installed.
func TestResolveAgreesWithSSH(t *testing.T) {
	const fallback = "\nHost *\n User me\n"
	for config, want := range map[string]string{
		"": "me@cp1:22",
		"Host cp1\n HostName 192.0.2.1\n User a\n Port 2\n Port 3":   "a@192.0.2.1:2",
		"hOST=cp1\n\thostname = \"%h.Example.test\" # a#b\nPORT='2'": "me@cp1.example.test:2",
		"Host a\tcp1\n Port 2":                                         "me@cp1:2",
		"Host \"cp1\"\n Port 2":                                        "me@cp1:2",
		"Host cp1?\n Port 2\nHost cp?\n Port 3":                        "me@cp1:3",
		"Host * !cp1\n Port 2\nHost cp[1] CP1 cp.\n Port 3":            "me@cp1:22",
		"Host cp1\n HostName 2001:db8::1":                              "me@2001:db8::1:22",
		"HostName b\nMatch host cp1\n Port 2\nMatch host a,b\n Port 3": "me@b:3",
		"HostName b\nMatch originalhost cp1 !host c\n Port 2":          "me@b:2",
		"Host a\n Port 2\nMatch all\n Port 3":                          "me@cp1:3",
		"Match exec true host other\n Port 2":                          "me@cp1:22",
		"Port 3\nMatch exec true\n ForwardAgent yes\n Port 2":          "me@cp1:3",
		"Include DIR/*\nUser after":                                    "after@cp1:4",
		"Host other\n Include DIR/*":                                   "me@cp1:22",
		"CanonicalizeHostname no\nCanonicalizeHostname yes":            "me@cp1:22",
	} {
		t.Run(config, func(t *testing.T) {
			included := writeConfig(t, "Host cp1\n Port 4\nHost other\n Port 5", ".swp", "Port 6") + "/.ssh"
			path := writeConfig(t, strings.ReplaceAll(config, "DIR", included)+fallback) + "/.ssh/config"
			host, err := Resolve("~/.ssh/config", "cp1", Explicit{})
			require.NoError(t, err)
			require.Equal(t, want, fmt.Sprintf("%s@%s:%d", host.User, host.HostName, host.Port))

			if _, err := exec.LookPath("ssh"); err != nil {
				return
			}
			output, err := exec.Command("ssh", "-G", "-F", path, "cp1").Output()
			require.NoError(t, err)
			require.Subset(t, strings.Split(string(output), "\n"),
				[]string{"user " + host.User, "hostname " + host.HostName, fmt.Sprint("port ", host.Port)})
		})
	}
}

func TestKeysAndProxies(t *testing.T) {
	t.Setenv("KEYS", "/keys")
	const login = "HostName a.test\nUser me\nPort 2\n"
	for config, want := range map[string]Host{
		"IdentityFile ~/a\nIdentityFile \"%d/b c\"\nIdentityFile none\nIdentityFile ${KEYS}/%r@%h-%n%%": {
			IdentityFiles: []string{"HOME/a", "HOME/b c", "/keys/me@a.test-cp1%"},
		},
		`IdentityFile C:\Users\me\a\ b`:               {IdentityFiles: []string{`C:\Users\me\a b`}},
		"Include keys":                                {IdentityFiles: []string{"included"}},
		"ProxyCommand \"a b\" \"%h:%p\"\nProxyJump b": {ProxyCommand: `"a b" "a.test:2"`},
		"ProxyCommand=a ${B} %r":                      {ProxyCommand: "a ${B} me"},
		"ProxyJump none\nProxyCommand a":              {},
		"ProxyJump a,%r@b:3,ssh://c@d.test@[::1]:4": {
			ProxyJump: []Jump{{Alias: "a"}, {"b", "me", 3}, {"::1", "c@d.test", 4}},
		},
	} {
		home := writeConfig(t, config+"\n"+login, "keys", "IdentityFile included")
		for i, path := range want.IdentityFiles {
			want.IdentityFiles[i] = strings.Replace(path, "HOME", home, 1)
		}
		want.HostName, want.User, want.Port = "a.test", "me", 2
		host, err := Resolve("~/.ssh/config", "cp1", Explicit{})
		require.NoError(t, err, config)
		require.Equal(t, want, host, config)
	}
}

func TestExplicitSettingsWin(t *testing.T) {
	writeConfig(t, "HostName a.test\nMatch exec false\nUser a\nPort 2\nIdentityFile a\nProxyJump a")
	host, err := Resolve("~/.ssh/config", "cp1", Explicit{User: "me", Port: 3, HasKey: true, HasProxy: true})
	require.NoError(t, err)
	require.Equal(t, Host{HostName: "a.test", User: "me", Port: 3}, host)
}

func TestSavedByOtherEditors(t *testing.T) {
	for _, config := range []string{
		"\ufeffHost cp1\r\n Port 2\r\n",
		"Host cp1\r Port 2",
		"\xff\xfeP\x00o\x00r\x00t\x00 \x002\x00",
	} {
		writeConfig(t, config)
		host, err := Resolve("~/.ssh/config", "cp1", Explicit{})
		require.NoError(t, err)
		require.Equal(t, 2, host.Port)
	}
}

func TestWhatCannotBeHonouredIsAnError(t *testing.T) {
	for config, want := range map[string]string{
		"Host a\nMatch exec true\n HostName b":  "config line 3: HostName depends on the Match in",
		"Match host cp1 user a\n Include more":  "more line 2: Port depends on the Match in",
		"Match final all":                       "line 1: Match final makes ssh read the file twice",
		"CanonicalizeHostname yes":              "line 1: CanonicalizeHostname is not supported",
		"Include config":                        "Check that no file includes itself",
		"# A comment.\n\nPort ssh":              "line 3: Port needs a port number",
		"Port":                                  "Port has no value",
		"HostName a b":                          "HostName takes one value",
		"HostName “a”":                          "HostName is not a DNS name",
		"HostName \"a":                          "quote that is not closed",
		"Host\u00a0cp1":                         "line 1 does not start with a keyword",
		"IdentityFile a#b":                      "has a # inside its value",
		"IdentityFile %C":                       "has the token %C",
		"IdentityFile ${NOT_SET_ANYWHERE}":      "is not set in the environment",
		"ProxyJump a, b":                        "ProxyJump must be [user@]host[:port]",
		"User \"a;b\"\nProxyCommand connect %r": "has %r, whose value has characters that a shell would interpret",
	} {
		writeConfig(t, config, "more", "Host cp1\n Port 2")
		_, err := Resolve("~/.ssh/config", "cp1", Explicit{})
		require.ErrorContains(t, err, want, config)
	}
}
