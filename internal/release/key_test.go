package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// key is a GPG signing key that is deleted when the test ends.
type key struct {
	env                 []string
	fingerprint, public string
}

func newKey(t *testing.T) key {
	t.Helper()
	home := t.TempDir()
	require.NoError(t, os.Chmod(home, 0o700))
	t.Cleanup(func() {
		require.NoError(t, exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run())
	})
	env := append(os.Environ(), "GNUPGHOME="+home)

	// The Registry does not accept elliptic-curve keys, which are gpg's default.
	run(t, home, env, "gpg", "--batch", "--passphrase", "",
		"--quick-generate-key", "test@example.com", "rsa2048", "sign", "never")
	listing := run(t, home, env, "gpg", "--list-keys", "--with-colons")
	return key{
		env:         env,
		fingerprint: regexp.MustCompile(`[0-9A-F]{40}`).FindString(listing),
		public:      run(t, home, env, "gpg", "--armor", "--export"),
	}
}

func (k key) id() string { return k.fingerprint[24:] }

func (k key) sign(t *testing.T, content []byte) []byte {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "content"), content)
	return []byte(run(t, dir, k.env, "gpg", "--batch", "--output", "-", "--detach-sign", "content"))
}
