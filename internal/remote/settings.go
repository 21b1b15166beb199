// Package remote runs shell scripts on machines over SSH. It keeps one connection to each, checks
// host keys, and never lets a script or a password appear on a command line.
package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// defaultConnectTimeout is long enough for a machine to boot.
const defaultConnectTimeout = 3 * time.Minute

// Settings says how to reach a host. Errors name the provider's arguments.
type Settings struct {
	Address, User string
	Port          int

	PrivateKey, PrivateKeyPath, Passphrase, Certificate string
	Password                                            string
	Agent                                               bool
	SudoPassword                                        string

	HostKey, KnownHostsPath string
	AcceptNewHostKey        bool

	ConnectTimeout time.Duration
}

// Check finds settings that contradict each other, without reading anything. Empty ones are
// usual for a host that is switched off with count, so they fail only when it is used.
func (s Settings) Check() error {
	_, _, portErr := net.SplitHostPort(s.Address)
	switch {
	case strings.ContainsAny(strings.TrimSpace(s.Address), "/@ "):
		return errors.New("address must be a bare name or IP address. Set user and port apart")
	case portErr == nil && s.Port != 0:
		return errors.New("address has a port, and port is set too")
	case s.PrivateKey != "" && s.PrivateKeyPath != "":
		return errors.New("private_key and private_key_path exclude each other")
	case s.Certificate != "" && s.PrivateKey == "" && s.PrivateKeyPath == "":
		return errors.New("certificate goes with private_key or private_key_path")
	case s.HostKey != "" && (s.KnownHostsPath != "" || s.AcceptNewHostKey):
		return errors.New("host_key pins the key, so it excludes known_hosts_path and accept_new_host_key")
	case strings.ContainsAny(oneLine(s.SudoPassword), "\r\n"):
		return errors.New("sudo_password has several lines")
	case strings.Contains(s.PrivateKeyPath, "PRIVATE KEY"):
		return errors.New("private_key_path holds the text of a key: use private_key")
	default:
		return nil
	}
}

func (s Settings) endpoint() (string, error) {
	address := strings.TrimSpace(s.Address)
	for name, value := range map[string]string{"address": address, "user": s.User} {
		if value == "" {
			return "", fmt.Errorf("its %s is empty", name)
		}
	}
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address, nil
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(cmp.Or(s.Port, 22))), nil
}

// oneLine drops the line ending that file() keeps.
func oneLine(text string) string { return strings.TrimRight(text, "\r\n") }
