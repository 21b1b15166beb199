package remote_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const sshdConfig = "/etc/ssh/sshd_config.d/test.conf"

// startHost starts a test host with extra sshd settings. Its PAM does not pause after a wrong password.
func startHost(t *testing.T, config string) *acctest.Host {
	t.Helper()
	return acctest.NewHost(t, map[string]string{
		sshdConfig:               config,
		"/etc/pam.d/common-auth": "auth required pam_unix.so nodelay\n",
	})
}

func keyLogin(h *acctest.Host) remote.Settings {
	return remote.Settings{
		Address:      h.Address,
		User:         lab.HostUser,
		PrivateKey:   h.PrivateKey,
		HostKey:      h.HostKey,
		SudoPassword: lab.HostPassword + "\n",
	}
}

func passwordLogin(h *acctest.Host, password string) remote.Settings {
	settings := keyLogin(h)
	settings.PrivateKey = ""
	settings.Password = password
	return settings
}

func journal(h *acctest.Host, program string) string {
	return h.Run("journalctl --sync; journalctl --identifier " + program)
}

func requireLogin(t *testing.T, h *remote.Host) {
	t.Helper()
	output, err := run(t, h, "id -un")
	require.NoError(t, err)
	require.Equal(t, lab.HostUser+"\n", output)
}

// signCertificate returns a user certificate for a key, signed by a CA's key.
func signCertificate(t *testing.T, userKey, caKey string) string {
	user, err := ssh.ParsePrivateKey([]byte(userKey))
	require.NoError(t, err)
	ca, err := ssh.ParsePrivateKey([]byte(caKey))
	require.NoError(t, err)
	certificate := &ssh.Certificate{
		Key:             user.PublicKey(),
		CertType:        ssh.UserCert,
		ValidPrincipals: []string{lab.HostUser},
		ValidBefore:     ssh.CertTimeInfinity,
	}
	require.NoError(t, certificate.SignCert(rand.Reader, ca))
	return string(ssh.MarshalAuthorizedKey(certificate))
}

func TestSSHDKeys(t *testing.T) {
	t.Parallel()
	h := startHost(t, "TrustedUserCAKeys /etc/ssh/user_ca\n")

	t.Run("no credentials go to a host with the wrong key", func(t *testing.T) {
		settings := keyLogin(h)
		settings.Password = lab.HostPassword
		_, settings.HostKey = lab.NewSSHKey()
		requireFails(t, direct(settings), "is not the one in host_key")
		require.NotContains(t, journal(h, "sshd"), lab.HostUser)
	})
	t.Run("any of the host's keys can be pinned", func(t *testing.T) {
		for _, kind := range []string{"rsa", "ecdsa", "ed25519"} {
			settings := keyLogin(h)
			settings.HostKey = h.Run("cat /etc/ssh/ssh_host_"+kind+"_key.pub") + "\r\n"
			requireLogin(t, direct(settings))
		}
	})
	t.Run("known_hosts has only a hashed RSA entry", func(t *testing.T) {
		entry := h.Run("ssh-keyscan -H -t rsa " + h.Address + " 2>/dev/null")
		settings := keyLogin(h)
		settings.HostKey = ""
		settings.KnownHostsPath = writeFile(t, t.TempDir()+"/known_hosts", entry+"\r\n")
		requireLogin(t, direct(settings))
	})
	t.Run("user certificate", func(t *testing.T) {
		caKey, caPublicKey := lab.NewSSHKey()
		h.Run(remote.Script("printf %%s %s >/etc/ssh/user_ca", caPublicKey))
		settings := keyLogin(h)
		settings.PrivateKey, _ = lab.NewSSHKey()
		settings.Certificate = signCertificate(t, settings.PrivateKey, caKey)
		requireLogin(t, direct(settings))
	})
}

func TestSSHDPasswords(t *testing.T) {
	t.Parallel()
	h := startHost(t, "KbdInteractiveAuthentication yes\n")
	requireLogin(t, direct(passwordLogin(h, lab.HostPassword)))

	// A wrong password is sent only twice, so that it cannot lock the account.
	mistyped := direct(passwordLogin(h, "mistyped"))
	mistyped.SetPasswordRetryDelay(500 * time.Millisecond)
	requireFails(t, mistyped, "it rejected the password")
	require.Equal(t, 2, strings.Count(journal(h, "sshd"), "authentication failure"))

	h.Run("echo PasswordAuthentication no >>" + sshdConfig + "; systemctl restart ssh")
	requireLogin(t, direct(passwordLogin(h, lab.HostPassword)))
}

func TestSSHDJumpHosts(t *testing.T) {
	t.Parallel()
	first := startHost(t, "")
	second := startHost(t, "")
	last := startHost(t, "AllowTcpForwarding no\n")
	twoHops := remote.NewHost("second", keyLogin(second), direct(keyLogin(first)))

	output, err := run(t, remote.NewHost("last", keyLogin(last), twoHops), `echo "${SSH_CLIENT%% *}"`)
	require.NoError(t, err)
	require.Equal(t, second.Address+"\n", output)
	require.Contains(t, journal(second, "sshd"), "from "+first.Address)

	requireFails(t, remote.NewHost("first", keyLogin(first), direct(keyLogin(last))), "AllowTcpForwarding")
}

func TestSSHDSudo(t *testing.T) {
	t.Parallel()
	h := startHost(t, "")
	requireRootWithoutLeaks := func(settings remote.Settings) {
		t.Helper()
		output, err := runAsRoot(t, direct(settings), "touch /root/owned; id -u; cat; env; ps -efww")
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(output, "0\n"), output)
		require.NotContains(t, output, lab.HostPassword)
		require.NotContains(t, output, "/root/owned")
	}
	requireRootWithoutLeaks(keyLogin(h))

	settings := keyLogin(h)
	settings.SudoPassword = ""
	_, err := runAsRoot(t, direct(settings), "true")
	require.ErrorContains(t, err, "has no sudo_password")

	settings.SudoPassword = "mistyped"
	mistyped := direct(settings)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := mistyped.Test(t.Context(), remote.Command{Script: "true", Sudo: true})
			return err
		})
	}
	require.ErrorContains(t, group.Wait(), "sudo does not accept sudo_password")
	require.Equal(t, 1, strings.Count(journal(h, "sudo"), "authentication failure"))

	h.Run("echo 'tester ALL=NOPASSWD: ALL' >/etc/sudoers.d/test")
	requireRootWithoutLeaks(keyLogin(h))

	h.Run("rm /usr/bin/sudo")
	settings = keyLogin(h)
	settings.User = "root"
	requireRootWithoutLeaks(settings)
	_, err = runAsRoot(t, direct(keyLogin(h)), "true")
	require.ErrorContains(t, err, "sudo: command not found")
}

func TestSSHDCommandsShareOneConnection(t *testing.T) {
	t.Parallel()
	h := startHost(t, "MaxSessions 2\n")
	host := direct(keyLogin(h))
	var group errgroup.Group
	for i := range 30 {
		group.Go(func() error {
			command := remote.Command{Script: fmt.Sprint("sleep 0.02; touch /tmp/ran", i), Sudo: i%2 == 0}
			_, err := host.Run(t.Context(), command)
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Equal(t, "30", h.Run("ls /tmp/ran* | wc -l"))

	_, err := run(t, host, "exit 7")
	require.ErrorContains(t, err, "exit code 7")
	_, err = host.Test(t.Context(), remote.Command{Script: "kill -9 $$"})
	require.ErrorContains(t, err, "signal KILL")
	require.Equal(t, 1, h.Logins())
}

func TestSSHDConnectionDropsDuringACommand(t *testing.T) {
	t.Parallel()
	h := startHost(t, "")
	host := direct(keyLogin(h))
	host.SetKeepAlive(100*time.Millisecond, 3*time.Second)

	go func() {
		_, _ = h.Shell(t.Context(), "until [ -e /tmp/started ]; do sleep 0.1; done")
		_ = h.SetLink(t.Context(), false)
	}()
	_, err := run(t, host, "echo once >>/tmp/started; sleep 600")
	require.ErrorContains(t, err, "has no known outcome: the host stopped answering keep-alives")

	require.NoError(t, h.SetLink(t.Context(), true))
	requireLogin(t, host)
	require.Equal(t, "once", h.Run("cat /tmp/started"))
}

func TestSSHDHostIsStillBooting(t *testing.T) {
	t.Parallel()
	h := startHost(t, "")
	h.Run("systemctl stop ssh; mv /etc/ssh/authorized_keys /root")
	impatient := keyLogin(h)
	impatient.ConnectTimeout = 100 * time.Millisecond
	requireFails(t, direct(impatient), "connection refused")

	go func() {
		_, _ = h.Shell(t.Context(), `sleep 0.1; systemctl start ssh
			until journalctl --identifier sshd | grep -q 'authenticating user'; do sleep 0.1; done
			mv /root/authorized_keys /etc/ssh`)
	}()
	requireLogin(t, direct(keyLogin(h)))
}
