package golden

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

// sshHost runs scripts in a local shell, with the provider's directories moved below a temporary root.
// It is no sandbox, so it is only for refreshes, which change nothing.
type sshHost struct {
	t    *testing.T
	root string
	// settings is its entry in the provider's hosts.
	settings fields
}

func newSSHHost(t *testing.T) *sshHost {
	if runtime.GOOS != "linux" {
		t.Skip("the provider's scripts need Linux")
	}
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })

	// The shell has the rights of whoever runs the test, so nobody else may log in.
	password := rand.Text()
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
		if string(given) != password {
			return nil, os.ErrPermission
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(signer)
	h := &sshHost{t: t, root: t.TempDir(), settings: fields{
		"address":  listener.Addr().String(),
		"user":     "root",
		"password": password,
		"host_key": string(ssh.MarshalAuthorizedKey(signer.PublicKey())),
	}}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go h.serve(connection, config)
		}
	}()
	return h
}

func (h *sshHost) write(path, content string) {
	h.t.Helper()
	path = filepath.Join(h.root, path)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, []byte(content), 0o700))
}

func (h *sshHost) serve(connection net.Conn, config *ssh.ServerConfig) {
	defer connection.Close()
	_, channels, requests, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if channel, requests, err := offer.Accept(); err == nil {
			go h.session(channel, requests)
		}
	}
}

func (h *sshHost) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var payload struct{ Command string }
		isCommand := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(isCommand, nil)
		if isCommand {
			status := struct{ Code uint32 }{h.run(payload.Command, channel)}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}

func (h *sshHost) run(command string, channel ssh.Channel) uint32 {
	script, _ := io.ReadAll(channel)
	for _, path := range []string{"/etc/kubernetes", "/etc/machine-id", "/var/lib/"} {
		script = bytes.ReplaceAll(script, []byte(path), []byte(h.root+path))
	}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = h.root
	cmd.Env = []string{"HOME=" + h.root + "/home", "PATH=" + h.root + "/bin:/usr/bin:/bin"}
	cmd.Stdin = bytes.NewReader(script)
	cmd.Stdout = channel
	cmd.Stderr = channel.Stderr()
	if cmd.Run() != nil {
		return 1
	}
	return 0
}
