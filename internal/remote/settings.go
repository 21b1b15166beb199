// Package remote runs shell scripts on machines over SSH. It keeps one connection to each machine, verifies host
// keys, and never lets a script or a password appear on a command line.
package remote

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
)

// Settings says how to reach a host. Its fields match the arguments of an entry in the provider's hosts, and errors
// use the names of those arguments.
type Settings struct {
	Address string
	Port    int
	User    string
	// SSHConfig is the path of an OpenSSH configuration, in which Address is looked up.
	SSHConfig string

	PrivateKey     string
	PrivateKeyPath string
	Passphrase     string
	Certificate    string
	Password       string
	Agent          bool
	SudoPassword   string

	HostKey          string
	KnownHostsPath   string
	AcceptNewHostKey bool

	ConnectTimeout time.Duration
}

// Validate rejects settings that contradict each other. It reads no files. It accepts empty settings, which are normal
// for a host that is switched off with count: those fail only when the host is used.
func (s Settings) Validate() error {
	switch {
	case strings.ContainsAny(strings.TrimSpace(s.Address), "/@ "):
		return errors.New("address must be a bare name or IP address. Use the user and port arguments for the rest")
	case hasPort(s.Address) && s.Port != 0:
		return errors.New("address includes a port, and port is also set. Remove one of them")
	case s.PrivateKey != "" && s.PrivateKeyPath != "":
		return errors.New("private_key and private_key_path are both set. Remove one of them")
	case s.Certificate != "" && s.PrivateKey == "" && s.PrivateKeyPath == "":
		return errors.New("certificate needs its key. Set private_key or private_key_path")
	case s.HostKey != "" && (s.KnownHostsPath != "" || s.AcceptNewHostKey):
		return errors.New("host_key pins the key, so remove known_hosts_path and accept_new_host_key")
	case strings.ContainsAny(trimLineEnding(s.SudoPassword), "\r\n"):
		return errors.New("sudo_password must be a single line")
	case strings.Contains(s.PrivateKeyPath, "PRIVATE KEY"):
		return errors.New("private_key_path contains a key instead of a path. Use private_key")
	case strings.ContainsAny(s.SSHConfig, "\r\n"):
		return errors.New("ssh_config must be the path of a file, not its text")
	default:
		return nil
	}
}

// endpoint returns the address and port to dial.
func (s Settings) endpoint() (string, error) {
	address := strings.TrimSpace(s.Address)
	switch {
	case address == "":
		return "", errors.New("its address is empty. Set it in the provider's hosts")
	case s.User == "":
		return "", errors.New("its user is empty. Set it in the provider's hosts")
	case hasPort(address):
		return address, nil
	default:
		return net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(cmp.Or(s.Port, 22))), nil
	}
}

func hasPort(address string) bool {
	_, _, err := net.SplitHostPort(address)
	return err == nil
}

// trimLineEnding removes the line ending that Terraform's file function keeps.
func trimLineEnding(text string) string { return strings.TrimRight(text, "\r\n") }
