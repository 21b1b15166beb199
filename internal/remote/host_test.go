package remote_test

import (
	"context"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/sync/errgroup"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// The tests in this file use a server inside the test. The tests in sshd_test.go need a test host with OpenSSH.

func serveHello(t *testing.T) remote.Settings {
	return sshtest.Serve(t, sshtest.Fake(func(string) sshtest.Reply { return sshtest.Reply{Output: "hello"} }))
}

func direct(settings remote.Settings) *remote.Host { return remote.NewHost("h", settings, nil) }

func run(t *testing.T, h *remote.Host, script string) (string, error) {
	return h.Run(t.Context(), remote.Command{Title: "it", Script: script})
}

func runAsRoot(t *testing.T, h *remote.Host, script string) (string, error) {
	return h.Run(t.Context(), remote.Command{Title: "it", Script: script, Sudo: true})
}

func requireConnects(t *testing.T, h *remote.Host) {
	t.Helper()
	output, err := run(t, h, "printf hello")
	require.NoError(t, err)
	require.Equal(t, "hello", output)
}

func requireFails(t *testing.T, h *remote.Host, reason string) {
	t.Helper()
	_, err := run(t, h, "true")
	require.ErrorContains(t, err, reason)
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func TestPrivateKeys(t *testing.T) {
	server := serveHello(t)
	key, err := ssh.ParseRawPrivateKey([]byte(server.PrivateKey))
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open"))
	require.NoError(t, err)
	encrypted := writeFile(t, t.TempDir()+"/key", acctest.SavedOnWindows(string(pem.EncodeToMemory(block))))
	otherKey, _ := lab.NewSSHKey()

	for name, test := range map[string]struct {
		key, path, passphrase, certificate string
		wantErr                            string
	}{
		"saved on Windows":  {key: acctest.SavedOnWindows(server.PrivateKey)},
		"encrypted file":    {path: encrypted, passphrase: "open"},
		"no passphrase":     {path: encrypted, wantErr: "passphrase is missing or wrong"},
		"missing file":      {path: encrypted + ".missing", wantErr: "private_key_path: open"},
		"no key":            {wantErr: "nothing to log in with"},
		"public key":        {key: server.HostKey, wantErr: "private_key is not a private key"},
		"not a certificate": {key: server.PrivateKey, certificate: server.HostKey, wantErr: "-cert.pub"},
		"unauthorized key":  {key: otherKey, wantErr: "does not accept the user root"},
	} {
		t.Run(name, func(t *testing.T) {
			settings := server
			settings.PrivateKey = test.key
			settings.PrivateKeyPath = test.path
			settings.Passphrase = test.passphrase
			settings.Certificate = test.certificate
			settings.ConnectTimeout = time.Nanosecond
			if test.wantErr == "" {
				requireConnects(t, direct(settings))
			} else {
				requireFails(t, direct(settings), test.wantErr)
			}
		})
	}
}

func TestAgentIsTriedAfterThePrivateKey(t *testing.T) {
	settings := serveHello(t)
	key, err := ssh.ParseRawPrivateKey([]byte(settings.PrivateKey))
	require.NoError(t, err)
	keyring := agent.NewKeyring()
	require.NoError(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "agent"))
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())

	settings.PrivateKey, _ = lab.NewSSHKey()
	settings.Agent = true
	requireConnects(t, direct(settings))
}

func TestPinnedHostKey(t *testing.T) {
	settings := serveHello(t)
	_, settings.HostKey = lab.NewSSHKey()
	requireFails(t, direct(settings), "is not the one in host_key")
	settings.HostKey = "SHA256:abc"
	requireFails(t, direct(settings), "host_key must be the line of a .pub file")
}

func TestKnownHosts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "known hosts")
	strict := serveHello(t)
	strict.HostKey = ""
	strict.KnownHostsPath = path
	accepting := strict
	accepting.AcceptNewHostKey = true

	requireFails(t, direct(strict), "is not in "+path)
	requireConnects(t, direct(accepting))
	requireConnects(t, direct(strict))

	_, otherKey := lab.NewSSHKey()
	writeFile(t, path, knownhosts.Normalize(strict.Address)+" "+otherKey)
	requireFails(t, direct(accepting), "is not the one in "+path)
}

func TestJumpHostErrorsNameTheRightHost(t *testing.T) {
	jump := serveHello(t)
	target := serveHello(t)
	through := func(jump, target remote.Settings) *remote.Host {
		return remote.NewHost("target", target, remote.NewHost("jump", jump, nil))
	}
	requireConnects(t, through(jump, target))

	wrongTarget := target
	wrongTarget.HostKey = jump.HostKey
	requireFails(t, through(jump, wrongTarget), "cannot connect to target: logging in as root")

	wrongJump := jump
	wrongJump.HostKey = target.HostKey
	requireFails(t, through(wrongJump, target), "its jump host jump")
}

func TestCommands(t *testing.T) {
	dir := t.TempDir()
	shell := sshtest.Shell(t, dir)
	h := sshtest.NewHost(t, "h", func(commandLine string, session ssh.Channel) int {
		return shell("echo banner; echo banner >&2; "+commandLine, session)
	})

	t.Run("stops at the first failure and is not retried", func(t *testing.T) {
		_, err := run(t, h, "echo ran >>count\n(echo broken >&2; exit 7)\necho after >>count")
		require.EqualError(t, err, "it on h failed with exit code 7. Its last output:\n\n  broken")
		require.True(t, remote.IsExitError(err))
		count, err := os.ReadFile(dir + "/count")
		require.NoError(t, err)
		require.Equal(t, "ran\n", string(count))
	})
	t.Run("has no input and needs no further quoting", func(t *testing.T) {
		const text = "a 'b' \"c\" $HOME `id` \\ %s ; * \n-n é"
		output, err := run(t, h, remote.Script("cat; printf %%s %s", text))
		require.NoError(t, err)
		require.Equal(t, text, output)
	})
	t.Run("long output is truncated", func(t *testing.T) {
		const tenMegabytes = "yes 123456789 | head -c 10000000; echo last line"
		output, err := run(t, h, tenMegabytes)
		require.NoError(t, err)
		require.Len(t, output, len(remote.TruncationNotice)+remote.MaxOutput)
		_, err = run(t, h, tenMegabytes+"; exit 3")
		require.Regexp(t, `(?s)exit code 3.*earlier output cut.*last line$`, err.Error())
	})
	t.Run("secrets are redacted", func(t *testing.T) {
		command := remote.Command{Script: "echo token hunter2-token; false", Secrets: []string{"hunter2-token"}}
		_, err := h.Run(t.Context(), command)
		require.ErrorContains(t, err, "token (hidden)")
	})
}

// manualDeadline is a context that reports its cancellation as a timeout.
type manualDeadline struct{ context.Context }

func (c manualDeadline) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestTimeoutIsNotAFailedTest(t *testing.T) {
	ctx, expire := context.WithCancel(t.Context())
	defer expire()
	h := sshtest.NewHost(t, "h", sshtest.Fake(func(string) sshtest.Reply {
		expire()
		<-t.Context().Done()
		return sshtest.Reply{}
	}))
	_, err := h.Test(manualDeadline{ctx}, remote.Command{Title: "it", Script: "sleep 600"})
	require.EqualError(t, err, "it on h timed out, and may still be running there")
}

func TestLoginWithoutAShell(t *testing.T) {
	h := sshtest.NewHost(t, "h", func(_ string, session ssh.Channel) int {
		_, _ = io.WriteString(session.Stderr(), "This account is currently not available.\n")
		return 1
	})
	_, err := run(t, h, "true")
	require.ErrorIs(t, err, remote.ErrNoShell)
	require.ErrorContains(t, err, "not available")
}

// fakeSudo accepts only the password "right".
const fakeSudo = `#!/bin/sh
if [ "$1" = -n ]; then echo "sudo: a password is required" >&2; exit 1; fi
until printf %s "$3" >&2 && { read -r password || exit 1; } && [ "$password" = right ]; do :; done
shift 4
exec "$@"
`

func TestSudoPassword(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/bin/sudo", fakeSudo)
	shell := sshtest.Shell(t, dir)
	var sudoRuns atomic.Int32
	settings := sshtest.Serve(t, func(commandLine string, session ssh.Channel) int {
		if strings.HasPrefix(commandLine, "sudo ") {
			sudoRuns.Add(1)
		}
		return shell(commandLine, session)
	})
	settings.User = "tester"

	settings.SudoPassword = "wrong"
	h := direct(settings)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := runAsRoot(t, h, "true")
			return err
		})
	}
	require.ErrorContains(t, group.Wait(), "sudo does not accept sudo_password")
	require.EqualValues(t, 1, sudoRuns.Load())

	settings.SudoPassword = "right\r\n"
	output, err := runAsRoot(t, direct(settings), "cat; echo done")
	require.NoError(t, err)
	require.Equal(t, "done\n", output)

	settings.SudoPassword = ""
	_, err = runAsRoot(t, direct(settings), "true")
	require.ErrorContains(t, err, "has no sudo_password")
}
