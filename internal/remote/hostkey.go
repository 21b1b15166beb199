package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/mitchellh/go-homedir"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// trust sets up the check of the host's key. It also asks for a key of a type that is known, as a
// server has several.
func (s Settings) trust(endpoint string, config *ssh.ClientConfig) error {
	if s.HostKey != "" {
		return trustPinned(s.HostKey, config)
	}
	path, err := homedir.Expand(cmp.Or(s.KnownHostsPath, "~/.ssh/known_hosts"))
	if err != nil {
		return err
	}
	files := []string{path}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		files = nil
	}
	known, err := knownhosts.NewDB(files...)
	if err != nil {
		return err
	}
	config.HostKeyAlgorithms = known.HostKeyAlgorithms(endpoint)
	if len(config.HostKeyAlgorithms) == 0 {
		config.HostKeyAlgorithms = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	config.HostKeyCallback = func(name string, address net.Addr, key ssh.PublicKey) error {
		switch err := known.HostKeyCallback()(name, address, key); {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err) && s.AcceptNewHostKey:
			return remember(path, name, key)
		case knownhosts.IsHostUnknown(err):
			return fmt.Errorf("its host key %s is not in %s. Add it there, pin it with host_key, or set accept_new_host_key = true", describe(key), path)
		default:
			return fmt.Errorf("its host key %s is not the one in %s. If the machine was rebuilt, remove the old key: %w", describe(key), path, err)
		}
	}
	return nil
}

func trustPinned(line string, config *ssh.ClientConfig) error {
	pinned, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return errors.New("host_key is not the line of a .pub file, such as `ssh-ed25519 AAAA…`")
	}
	if config.HostKeyAlgorithms = []string{pinned.Type()}; pinned.Type() == ssh.KeyAlgoRSA {
		config.HostKeyAlgorithms = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		if !bytes.Equal(key.Marshal(), pinned.Marshal()) {
			return fmt.Errorf("its host key %s is not the one in host_key", describe(key))
		}
		return nil
	}
	return nil
}

func describe(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }

var knownHostsMutex sync.Mutex

func remember(path, name string, key ssh.PublicKey) error {
	knownHostsMutex.Lock()
	defer knownHostsMutex.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	line := knownhosts.Line([]string{name}, key) + "\n"
	if before, _ := os.ReadFile(path); len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		line = "\n" + line
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
