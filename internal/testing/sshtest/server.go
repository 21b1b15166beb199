// Package sshtest runs SSH servers inside a test, so that code which uses remote.Host needs no test host.
package sshtest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// Handler runs the command line of one session and returns its exit code.
type Handler func(commandLine string, session ssh.Channel) int

// Serve starts a server on the loopback interface until the test ends, and returns the settings that log in to it.
// The user is root, so commands do not use sudo. The server forwards connections only to the loopback interface.
func Serve(t testing.TB, handler Handler) remote.Settings {
	t.Helper()
	_, hostKey := newKey(t)
	privateKey, userKey := newKey(t)
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
				return nil, os.ErrPermission
			}
			return &ssh.Permissions{}, nil
		},
	}
	config.AddHostKey(hostKey)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serveConnection(conn, config, handler)
		}
	}()
	return remote.Settings{
		Address:    listener.Addr().String(),
		User:       "root",
		PrivateKey: privateKey,
		HostKey:    strings.TrimSpace(string(ssh.MarshalAuthorizedKey(hostKey.PublicKey()))),
	}
}

// NewHost starts a server and returns a host that connects to it.
func NewHost(t testing.TB, name string, handler Handler) *remote.Host {
	t.Helper()
	return remote.NewHost(name, Serve(t, handler), nil)
}

// Unreachable returns a host on which every command fails at once with a remote.UnreachableError.
func Unreachable(name string) *remote.Host { return remote.NewHost(name, remote.Settings{}, nil) }

// Connect returns a host that logs in to a real test host as its ordinary user, who has sudo.
func Connect(name string, h *lab.Host) *remote.Host {
	return remote.NewHost(name, remote.Settings{
		Address:      h.Address,
		User:         lab.HostUser,
		PrivateKey:   h.PrivateKey,
		HostKey:      h.HostKey,
		SudoPassword: lab.HostPassword,
	}, nil)
}

func newKey(t testing.TB) (text string, signer ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	signer, err = ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(block)), signer
}

func serveConnection(conn net.Conn, config *ssh.ServerConfig, handler Handler) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for channel := range channels {
		if channel.ChannelType() == "session" {
			go serveSession(channel, handler)
		} else {
			go forward(channel)
		}
	}
}

func serveSession(channel ssh.NewChannel, handler Handler) {
	session, requests, err := channel.Accept()
	if err != nil {
		return
	}
	defer session.Close()
	for request := range requests {
		var exec struct{ CommandLine string }
		isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
		_ = request.Reply(isExec, nil)
		if isExec {
			status := struct{ Code uint32 }{uint32(handler(exec.CommandLine, session))}
			_, _ = session.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}

func forward(channel ssh.NewChannel) {
	var target struct {
		Host   string
		Port   uint32
		Origin []byte `ssh:"rest"`
	}
	if ssh.Unmarshal(channel.ExtraData(), &target) != nil || target.Host != "127.0.0.1" {
		_ = channel.Reject(ssh.Prohibited, "only the loopback interface is allowed")
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))))
	if err != nil {
		_ = channel.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer conn.Close()
	stream, requests, err := channel.Accept()
	if err != nil {
		return
	}
	defer stream.Close()
	go ssh.DiscardRequests(requests)
	go func() { _, _ = io.Copy(conn, stream) }()
	_, _ = io.Copy(stream, conn)
}
