package remote_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// requireRoundTrip sends more than Run keeps and than SSH's window holds, and reads it back.
func requireRoundTrip(t *testing.T, h *remote.Host, sudo bool) {
	t.Helper()
	data := make([]byte, 5<<20)
	_, _ = rand.Read(data)
	send := func(w io.Writer) error {
		_, err := io.Copy(w, bytes.NewReader(data))
		return err
	}
	require.NoError(t, h.Upload(t.Context(), remote.Command{Script: "cat >'naïve file'", Sudo: sudo}, send))

	stream := h.Download(t.Context(), remote.Command{Script: "echo noise >&2; cat 'naïve file'", Sudo: sudo})
	defer stream.Close()
	received, err := io.ReadAll(stream)
	require.NoError(t, err)
	require.Equal(t, sha256.Sum256(data), sha256.Sum256(received))
}

func TestStreams(t *testing.T) {
	h := sshtest.NewHost(t, "h", sshtest.Shell(t, t.TempDir()))
	sendForever := func(w io.Writer) error {
		_, err := io.Copy(w, rand.Reader)
		return fmt.Errorf("sending: %w", err)
	}

	t.Run("round trip", func(t *testing.T) { requireRoundTrip(t, h, false) })
	t.Run("a failed download shows only standard error", func(t *testing.T) {
		stream := h.Download(t.Context(), remote.Command{Title: "it", Script: "echo secret; echo why >&2; exit 3"})
		defer stream.Close()
		_, err := io.ReadAll(stream)
		require.EqualError(t, err, "it on h failed with exit code 3. Its last output:\n\n  why")
	})
	t.Run("abandoned downloads free their sessions", func(t *testing.T) {
		for range 10 {
			stream := h.Download(t.Context(), remote.Command{Script: "head -c 3000000 /dev/zero"})
			_, err := stream.Read(make([]byte, 1))
			require.NoError(t, err)
			require.NoError(t, stream.Close())
		}
	})
	t.Run("a command that fails ends the upload", func(t *testing.T) {
		err := h.Upload(t.Context(), remote.Command{Script: "echo disk full; exit 1"}, sendForever)
		require.ErrorContains(t, err, "disk full")
	})
	t.Run("a command that ignores its input is no success", func(t *testing.T) {
		require.ErrorIs(t, h.Upload(t.Context(), remote.Command{Script: "true"}, sendForever), io.ErrClosedPipe)
	})
	t.Run("a failure to send is the cause", func(t *testing.T) {
		unreadable := errors.New("unreadable")
		send := func(io.Writer) error { return unreadable }
		require.ErrorIs(t, h.Upload(t.Context(), remote.Command{Script: "read -r line"}, send), unreadable)
	})
}

func TestSSHDStreams(t *testing.T) {
	t.Parallel()
	h := startHost(t, "")
	h.Run("sed -i '1i echo a banner' ~tester/.bashrc")
	requireRoundTrip(t, direct(keyLogin(h)), false)
	requireRoundTrip(t, direct(keyLogin(h)), true)
}
