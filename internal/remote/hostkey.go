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

// hostKeyPolicy decides whether to trust a server.
type hostKeyPolicy struct {
	// algorithms are the key types to ask for. A server has several keys, and must present a key that we know.
	algorithms []string
	verify     ssh.HostKeyCallback
}

// callback stops the connection retries if the key is not trusted.
func (p hostKeyPolicy) callback(name string, address net.Addr, key ssh.PublicKey) error {
	if err := p.verify(name, address, key); err != nil {
		return permanentError{err}
	}
	return nil
}

var defaultHostKeyAlgorithms = []string{
	ssh.KeyAlgoED25519,
	ssh.KeyAlgoECDSA256,
	ssh.KeyAlgoECDSA384,
	ssh.KeyAlgoECDSA521,
	ssh.KeyAlgoRSASHA512,
	ssh.KeyAlgoRSASHA256,
}

func (s Settings) hostKeyPolicy(endpoint string) (hostKeyPolicy, error) {
	if s.HostKey != "" {
		return pinnedKeyPolicy(s.HostKey)
	}
	path, err := homedir.Expand(cmp.Or(s.KnownHostsPath, "~/.ssh/known_hosts"))
	if err != nil {
		return hostKeyPolicy{}, fmt.Errorf("known_hosts_path: %w", err)
	}
	return knownHostsPolicy(path, endpoint, s.AcceptNewHostKey)
}

func pinnedKeyPolicy(line string) (hostKeyPolicy, error) {
	pinned, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return hostKeyPolicy{}, errors.New("host_key must be the line of a .pub file, such as `ssh-ed25519 AAAA…`")
	}
	algorithms := []string{pinned.Type()}
	if pinned.Type() == ssh.KeyAlgoRSA {
		algorithms = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	verify := func(_ string, _ net.Addr, key ssh.PublicKey) error {
		if !bytes.Equal(key.Marshal(), pinned.Marshal()) {
			return fmt.Errorf("its host key %s is not the one in host_key. If the machine was rebuilt, update host_key",
				fingerprint(key))
		}
		return nil
	}
	return hostKeyPolicy{algorithms: algorithms, verify: verify}, nil
}

func knownHostsPolicy(path, endpoint string, acceptNew bool) (hostKeyPolicy, error) {
	files := []string{path}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		files = nil
	}
	known, err := knownhosts.NewDB(files...)
	if err != nil {
		return hostKeyPolicy{}, fmt.Errorf("reading the known hosts: %w", err)
	}
	algorithms := known.HostKeyAlgorithms(endpoint)
	if len(algorithms) == 0 {
		algorithms = defaultHostKeyAlgorithms
	}
	verify := func(name string, address net.Addr, key ssh.PublicKey) error {
		err := known.HostKeyCallback()(name, address, key)
		switch {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err) && acceptNew:
			return addKnownHost(path, name, key)
		case knownhosts.IsHostUnknown(err):
			return fmt.Errorf("its host key %s is not in %s. "+
				"Add it there, pin it with host_key, or set accept_new_host_key = true", fingerprint(key), path)
		default:
			return fmt.Errorf("its host key %s is not the one in %s. "+
				"If the machine was rebuilt, remove the old key: %w", fingerprint(key), path, err)
		}
	}
	return hostKeyPolicy{algorithms: algorithms, verify: verify}, nil
}

func fingerprint(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }

var knownHostsMutex sync.Mutex

func addKnownHost(path, name string, key ssh.PublicKey) error {
	knownHostsMutex.Lock()
	defer knownHostsMutex.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	line := knownhosts.Line([]string{name}, key) + "\n"
	existing, _ := os.ReadFile(path)
	if len(existing) > 0 && !bytes.HasSuffix(existing, []byte("\n")) {
		line = "\n" + line
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
