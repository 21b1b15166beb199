package remote_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// hostBlock returns the block of an ssh_config that logs in as these settings do.
func hostBlock(t *testing.T, alias string, server remote.Settings) string {
	name, port, err := net.SplitHostPort(server.Address)
	if err != nil {
		name, port = server.Address, "22"
	}
	key := writeFile(t, t.TempDir()+"/key", server.PrivateKey)
	return fmt.Sprintf("Host %s\n HostName %s\n Port %s\n User %s\n IdentityFile %[5]q.missing\n IdentityFile %[5]q\n",
		alias, name, port, server.User, key)
}

// fromConfig returns settings that have only an alias and an ssh_config, and that trust new hosts.
func fromConfig(t *testing.T, alias, config string) remote.Settings {
	return remote.Settings{
		Address:          alias,
		SSHConfig:        writeFile(t, t.TempDir()+"/config", config),
		KnownHostsPath:   t.TempDir() + "/known_hosts",
		AcceptNewHostKey: true,
		ConnectTimeout:   time.Nanosecond,
	}
}

func TestSSHConfig(t *testing.T) {
	server := serveHello(t)
	block := hostBlock(t, "cp1", server)

	t.Run("root needs no sudo", func(t *testing.T) {
		var commandLines []string
		shell := sshtest.Fake(func(string) sshtest.Reply { return sshtest.Reply{} })
		recording := sshtest.Serve(t, func(commandLine string, session ssh.Channel) int {
			commandLines = append(commandLines, commandLine)
			return shell(commandLine, session)
		})
		_, err := runAsRoot(t, direct(fromConfig(t, "cp1", hostBlock(t, "cp1", recording))), "true")
		require.NoError(t, err)
		require.NotContains(t, commandLines[0], "sudo")
	})
	t.Run("the file cannot turn off the check of host keys", func(t *testing.T) {
		settings := fromConfig(t, "cp1", block+"StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n")
		settings.AcceptNewHostKey = false
		requireFails(t, direct(settings), "is not in "+settings.KnownHostsPath)
	})
	t.Run("explicit settings win", func(t *testing.T) {
		settings := fromConfig(t, "cp1", "Port 1\nProxyCommand false\n"+block)
		_, port, _ := net.SplitHostPort(server.Address)
		settings.Address = "cp1:" + port
		jump := direct(serveHello(t))
		requireConnects(t, remote.NewHost("h", settings, jump))
		settings.PrivateKey, _ = lab.NewSSHKey()
		settings.User = "me"
		requireFails(t, remote.NewHost("h", settings, jump), "does not accept the user me")
	})
	t.Run("a jump host's key is checked too", func(t *testing.T) {
		settings := fromConfig(t, "cp1", block+"ProxyJump jump\n"+hostBlock(t, "jump", serveHello(t)))
		settings.AcceptNewHostKey = false
		requireFails(t, direct(settings), "its jump host jump: ")
		settings.AcceptNewHostKey = true
		requireConnects(t, direct(settings))
		known, err := os.ReadFile(settings.KnownHostsPath)
		require.NoError(t, err)
		require.Equal(t, 2, strings.Count(string(known), "\n"))
	})
	for config, want := range map[string]string{
		"ProxyJump cp1\n" + block:                                  "ProxyJump forms a loop",
		"ProxyCommand sh -c 'echo no route >&2; exit 3'\n" + block: "ProxyCommand failed with exit code 3",
		"ProxyCommand /no/such/program\n" + block:                  "/no/such/program",
		"HostName 127.0.0.1\nIdentityFile /no/such/key":            "no IdentityFile in ssh_config can be used",
	} {
		requireFails(t, direct(fromConfig(t, "cp1", config)), want)
	}
	requireFails(t, direct(remote.Settings{Address: "cp1", SSHConfig: t.TempDir() + "/none"}), "ssh_config: open")
}

func TestSSHDThroughSSHConfig(t *testing.T) {
	t.Parallel()
	first, second, last := startHost(t, ""), startHost(t, ""), startHost(t, "")
	blocks := hostBlock(t, "first", keyLogin(first)) + hostBlock(t, "second", keyLogin(second)) +
		hostBlock(t, "last", keyLogin(last))
	login := func(proxy string) remote.Settings {
		settings := fromConfig(t, "last", blocks+proxy)
		settings.SudoPassword = lab.HostPassword
		settings.ConnectTimeout = 0
		return settings
	}
	requireComesFrom := func(settings remote.Settings, from *acctest.Host) {
		t.Helper()
		h := direct(settings)
		output, err := run(t, h, `echo "${SSH_CLIENT%% *}"`)
		require.NoError(t, err)
		require.Equal(t, from.Address+"\n", output)
		output, err = runAsRoot(t, h, "id -u")
		require.NoError(t, err)
		require.Equal(t, "0\n", output)
	}
	jumping := login("ProxyJump first,second\n")
	requireComesFrom(jumping, second)
	require.Contains(t, journal(second, "sshd"), "from "+first.Address)

	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ProxyCommand is tested with ssh, which is not installed")
	}
	piping := login(fmt.Sprintf("ProxyCommand ssh -F %q -o BatchMode=yes -o UserKnownHostsFile=%q -W %%h:%%p first\n",
		jumping.SSHConfig, jumping.KnownHostsPath))
	requireComesFrom(piping, first)
	piping.KnownHostsPath, piping.AcceptNewHostKey = "", false
	_, piping.HostKey = lab.NewSSHKey()
	requireFails(t, direct(piping), "is not the one in host_key")
}
