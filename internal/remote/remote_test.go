package remote_test

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/sync/errgroup"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const sshdSettings = "/etc/ssh/sshd_config.d/test.conf"

func newHost(t *testing.T, files map[string]string) *acctest.Host {
	t.Helper()
	t.Parallel()
	return acctest.NewHost(t, files)
}

// reach returns the host with the usual settings, as changed.
func reach(h *acctest.Host, via *remote.Host, change func(*remote.Settings)) *remote.Host {
	settings := remote.Settings{Address: h.Address, User: lab.HostUser, PrivateKey: h.PrivateKey, HostKey: h.HostKey, SudoPassword: lab.HostPassword + "\n"}
	if change != nil {
		change(&settings)
	}
	return remote.NewHost(h.Name, settings, via)
}

func run(t *testing.T, h *remote.Host, script string) (string, error) {
	return h.Run(t.Context(), remote.Command{Title: "it", Script: script})
}

func asRoot(t *testing.T, h *remote.Host, script string) (string, error) {
	return h.Run(t.Context(), remote.Command{Title: "it", Script: script, Sudo: true})
}

func requireLogin(t *testing.T, h *remote.Host) {
	t.Helper()
	output, err := run(t, h, "id -un")
	require.NoError(t, err)
	require.Equal(t, lab.HostUser+"\n", output)
}

func requireRefusal(t *testing.T, h *remote.Host, reason string) {
	t.Helper()
	_, err := run(t, h, "true")
	require.ErrorContains(t, err, reason)
}

func TestPinnedHostKey(t *testing.T) {
	h := newHost(t, nil)
	_, stranger := lab.NewKey()
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.HostKey, s.Password = stranger, lab.HostPassword }), "is not the one in host_key")
	require.NotContains(t, h.Run("journalctl --sync; journalctl --identifier sshd"), lab.HostUser)

	for _, kind := range []string{"rsa", "ecdsa", "ed25519"} {
		requireLogin(t, reach(h, nil, func(s *remote.Settings) { s.HostKey = h.Run("cat /etc/ssh/ssh_host_"+kind+"_key.pub") + "\r\n" }))
	}
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.HostKey = "SHA256:abc" }), "host_key is not the line of a .pub file")
}

func TestKnownHosts(t *testing.T) {
	h, path := newHost(t, nil), filepath.Join(t.TempDir(), "new", "known hosts")
	with := func(accept bool) *remote.Host {
		return reach(h, nil, func(s *remote.Settings) { s.HostKey, s.KnownHostsPath, s.AcceptNewHostKey = "", path, accept })
	}
	requireRefusal(t, with(false), "is not in "+path)
	requireLogin(t, with(true))
	requireLogin(t, with(false))

	require.NoError(t, os.WriteFile(path, []byte(h.Run("ssh-keyscan -H -t rsa "+h.Address+" 2>/dev/null")+"\r\n"), 0o600))
	requireLogin(t, with(false))

	_, stranger := lab.NewKey()
	require.NoError(t, os.WriteFile(path, []byte(h.Address+" "+stranger), 0o600))
	requireRefusal(t, with(true), "is not the one in "+path)
}

func TestLogins(t *testing.T) {
	authorityKey, authorityLine := lab.NewKey()
	h := acctest.NewHost(t, map[string]string{sshdSettings: "TrustedUserCAKeys /etc/ssh/authority\n", "/etc/ssh/authority": authorityLine})
	key, err := ssh.ParseRawPrivateKey([]byte(h.PrivateKey))
	require.NoError(t, err)

	requireLogin(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey, s.Password = "", lab.HostPassword }))
	requireLogin(t, reach(h, nil, func(s *remote.Settings) {
		s.PrivateKey, s.Address = acctest.SavedOnWindows(s.PrivateKey), h.Address+":22"
	}))
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey = "" }), "nothing to log in with")
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey = h.HostKey }), "private_key is not a private key")

	encrypted, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open"))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte(acctest.SavedOnWindows(string(pem.EncodeToMemory(encrypted)))), 0o600))
	requireLogin(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey, s.PrivateKeyPath, s.Passphrase = "", path, "open" }))
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey, s.PrivateKeyPath = "", path }), "passphrase is missing or wrong")

	unlisted, _ := lab.NewKey()
	signer, signerErr := ssh.ParsePrivateKey([]byte(unlisted))
	authority, authorityErr := ssh.ParsePrivateKey([]byte(authorityKey))
	require.NoError(t, errors.Join(signerErr, authorityErr))
	certificate := &ssh.Certificate{Key: signer.PublicKey(), CertType: ssh.UserCert, ValidPrincipals: []string{lab.HostUser}, ValidBefore: ssh.CertTimeInfinity}
	require.NoError(t, certificate.SignCert(rand.Reader, authority))
	requireLogin(t, reach(h, nil, func(s *remote.Settings) {
		s.PrivateKey, s.Certificate = unlisted, string(ssh.MarshalAuthorizedKey(certificate))
	}))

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
	requireLogin(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey, s.Agent = unlisted, true }))
}

func TestWrongPasswordLocksNoAccount(t *testing.T) {
	h := newHost(t, map[string]string{sshdSettings: "KbdInteractiveAuthentication yes\n"})
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey, s.Password = "", "mistyped" }), "it has refused the password")
	require.Equal(t, "2", h.Run("journalctl --sync; journalctl --identifier sshd | grep -c 'authentication failure'"))

	h.Run("echo PasswordAuthentication no >>" + sshdSettings + "; systemctl restart ssh")
	requireLogin(t, reach(h, nil, func(s *remote.Settings) { s.PrivateKey, s.Password = "", lab.HostPassword }))
}

func TestJumpHosts(t *testing.T) {
	first := newHost(t, nil)
	second, last := acctest.NewHost(t, nil), acctest.NewHost(t, map[string]string{sshdSettings: "AllowTcpForwarding no\n"})
	hop := reach(second, reach(first, nil, nil), nil)
	output, err := run(t, reach(last, hop, nil), `echo "${SSH_CLIENT%% *}"`)
	require.NoError(t, err)
	require.Equal(t, second.Address+"\n", output)
	require.Contains(t, second.Run("journalctl --sync; journalctl --identifier sshd"), "from "+first.Address)

	wrongPin := func(s *remote.Settings) { s.HostKey = first.HostKey }
	requireRefusal(t, reach(last, hop, wrongPin), "cannot connect to "+last.Name+": as tester")
	requireRefusal(t, reach(last, reach(second, nil, wrongPin), nil), "its jump host "+second.Name)
	requireRefusal(t, reach(first, reach(last, nil, nil), nil), "AllowTcpForwarding")
}

func TestCommands(t *testing.T) {
	h := newHost(t, nil)
	h.Run("sed -i '1i echo banner; echo banner >&2' /home/tester/.bashrc")
	host := reach(h, nil, nil)

	_, err := run(t, host, "echo ran >>count\n(echo broken >&2; exit 7)\necho after >>count")
	require.EqualError(t, err, "it on "+h.Name+" failed with exit code 7. Its last output:\n\n  broken")
	require.Equal(t, "ran", h.Run("cat /home/tester/count"))

	const text = "a 'b' \"c\" $HOME `id` \\ %s ; * \n-n é"
	output, err := run(t, host, remote.Script("cat; printf %%s %s", text))
	require.NoError(t, err)
	require.Equal(t, text, output)

	const tenMegabytes = "yes 123456789 | head -c 10000000; echo last line"
	output, err = run(t, host, tenMegabytes)
	require.NoError(t, err)
	require.Len(t, output, len(remote.CutMark)+remote.MaxOutput)
	_, err = run(t, host, tenMegabytes+"; exit 3")
	require.Regexp(t, `(?s)exit code 3.*earlier output cut.*last line$`, err.Error())

	_, err = host.Run(t.Context(), remote.Command{Script: "echo token hunter2-token; false", Secrets: []string{"hunter2-token"}})
	require.ErrorContains(t, err, "token (hidden)")
	_, err = host.Test(t.Context(), remote.Command{Script: "kill -9 $$"})
	require.ErrorContains(t, err, "signal KILL")
	require.Equal(t, 1, h.Logins())
}

func TestSudo(t *testing.T) {
	h := newHost(t, nil)
	requireNoPassword := func(host *remote.Host) {
		output, err := asRoot(t, host, "touch /root/owned; id -u; cat; env; ps -efww")
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(output, "0\n"), output)
		require.NotContains(t, output, lab.HostPassword)
		require.NotContains(t, output, "/root/owned")
	}
	requireNoPassword(reach(h, nil, nil))

	_, err := asRoot(t, reach(h, nil, func(s *remote.Settings) { s.SudoPassword = "" }), "true")
	require.ErrorContains(t, err, "has no sudo_password")

	wrong := reach(h, nil, func(s *remote.Settings) { s.SudoPassword = "mistyped" })
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := wrong.Test(t.Context(), remote.Command{Script: "true", Sudo: true})
			return err
		})
	}
	require.ErrorContains(t, group.Wait(), "sudo does not accept sudo_password")
	require.Equal(t, 1, strings.Count(h.Run("journalctl --sync; journalctl --identifier sudo"), "authentication failure"))

	h.Run("echo 'tester ALL=NOPASSWD: ALL' >/etc/sudoers.d/test")
	requireNoPassword(reach(h, nil, nil))
	h.Run("rm /usr/bin/sudo")
	requireNoPassword(reach(h, nil, func(s *remote.Settings) { s.User = "root" }))
	_, err = asRoot(t, reach(h, nil, nil), "true")
	require.ErrorContains(t, err, "sudo: command not found")
}

func TestOneConnectionWithinTheSessionLimit(t *testing.T) {
	h := newHost(t, map[string]string{sshdSettings: "MaxSessions 2\n"})
	host := reach(h, nil, nil)
	var group errgroup.Group
	for i := range 30 {
		group.Go(func() error {
			_, err := host.Run(t.Context(), remote.Command{Script: fmt.Sprint("sleep 0.1; touch /tmp/ran", i), Sudo: i%2 == 0})
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Equal(t, "30", h.Run("ls /tmp/ran* | wc -l"))
	require.Equal(t, 1, h.Logins())
}

func TestHangs(t *testing.T) {
	h := newHost(t, nil)
	host := reach(h, nil, nil)
	requireLogin(t, host)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err := host.Test(ctx, remote.Command{Script: "sleep 600"})
	require.ErrorContains(t, err, "timed out")

	go func() {
		_, _ = h.Shell(t.Context(), "until [ -e /tmp/started ]; do sleep 0.1; done")
		_ = h.SetLink(t.Context(), false)
	}()
	_, err = run(t, host, "echo once >>/tmp/started; sleep 600")
	require.ErrorContains(t, err, "has no known outcome: the connection has gone silent")

	require.NoError(t, h.SetLink(t.Context(), true))
	requireLogin(t, host)
	require.Equal(t, "once", h.Run("cat /tmp/started"))
}

func TestHostStillBooting(t *testing.T) {
	h := newHost(t, nil)
	h.Run("systemctl stop ssh; mv /etc/ssh/authorized_keys /root")
	requireRefusal(t, reach(h, nil, func(s *remote.Settings) { s.ConnectTimeout = time.Second }), "connection refused")

	go func() {
		_, _ = h.Shell(t.Context(), `sleep 1; systemctl start ssh
			until journalctl --identifier sshd | grep -q 'authenticating user'; do sleep 0.2; done
			mv /root/authorized_keys /etc/ssh`)
	}()
	requireLogin(t, reach(h, nil, nil))
}
