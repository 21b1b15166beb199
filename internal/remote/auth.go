package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mitchellh/go-homedir"
	sshagent "github.com/xanzy/ssh-agent"
	"golang.org/x/crypto/ssh"
)

// authMethods returns the configured ways to log in. If agentConn is not nil, the caller must close it after the
// login, even if there is an error.
func (r route) authMethods(password *passwordAuth) (methods []ssh.AuthMethod, agentConn io.Closer, err error) {
	configured, err := r.signers()
	if err != nil {
		return nil, nil, err
	}
	signers, skipped := r.identitySigners()
	signers = append(signers, configured...)
	if r.Agent {
		agent, conn, err := sshagent.New()
		if err != nil {
			return nil, nil, fmt.Errorf("connecting to the SSH agent: %w", err)
		}
		agentConn = conn
		agentSigners, err := agent.Signers()
		if err != nil {
			return nil, agentConn, fmt.Errorf("listing the SSH agent's keys: %w", err)
		}
		signers = append(signers, agentSigners...)
	}
	if len(signers) > 0 {
		// The client tries only one method of each type, so all keys must be in the same method.
		methods = append(methods, ssh.PublicKeys(signers...))
	}
	if password.password != "" {
		password.isOnlyMethod = len(signers) == 0
		methods = append(methods, ssh.PasswordCallback(password.next), ssh.KeyboardInteractive(password.answer))
	}
	if len(methods) == 0 && skipped != nil {
		return nil, agentConn, fmt.Errorf("no IdentityFile in ssh_config can be used. "+
			"If the key is in the SSH agent, set agent = true:\n%w", skipped)
	}
	if len(methods) == 0 {
		return nil, agentConn, errors.New("there is nothing to log in with. " +
			"Set private_key, private_key_path or password, or set agent and add a key to the SSH agent")
	}
	return methods, agentConn, nil
}

// identitySigners returns the keys in the IdentityFile settings. Like ssh, it skips those that cannot be used: a file
// for all hosts often lists keys that are missing, or that only the agent can use.
func (r route) identitySigners() (signers []ssh.Signer, skipped error) {
	for _, path := range r.identityFiles {
		text, err := os.ReadFile(path)
		if err != nil {
			skipped = errors.Join(skipped, err)
			continue
		}
		signer, err := parsePrivateKey(path, text, trimLineEnding(r.Passphrase))
		if err != nil {
			skipped = errors.Join(skipped, err)
			continue
		}
		signers = append(signers, signer)
	}
	return signers, skipped
}

// maxPasswordAttempts stays below the three failures at which many hosts lock an account. The second attempt is for
// a host that was still booting during the first.
const maxPasswordAttempts = 2

var errPasswordRejected = errors.New("it rejected the password. Check user and password")

// passwordAuth limits how often a password is sent to a host.
type passwordAuth struct {
	password     string
	retryDelay   time.Duration
	isOnlyMethod bool
	// attempts counts the times that the password was sent since the last successful login.
	attempts    int
	lastAttempt time.Time
}

// next returns the password if it may be sent now.
func (p *passwordAuth) next() (string, error) {
	exhausted := p.attempts >= maxPasswordAttempts
	tooSoon := p.attempts > 0 && time.Since(p.lastAttempt) < p.retryDelay
	if exhausted && p.isOnlyMethod {
		return "", permanentError{errPasswordRejected}
	}
	if exhausted || tooSoon {
		return "", errPasswordRejected
	}
	p.attempts++
	p.lastAttempt = time.Now()
	return p.password, nil
}

// answer replies to each keyboard-interactive question with the password.
func (p *passwordAuth) answer(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	password, err := p.next()
	return slices.Repeat([]string{password}, len(questions)), err
}

// signers returns the configured private key, if there is any, combined with its certificate.
func (s Settings) signers() ([]ssh.Signer, error) {
	if s.PrivateKey == "" && s.PrivateKeyPath == "" {
		return nil, nil
	}
	argument := "private_key"
	if s.PrivateKeyPath != "" {
		argument = "private_key_path"
	}
	text, err := s.readPrivateKey()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", argument, err)
	}
	signer, err := parsePrivateKey(argument, text, trimLineEnding(s.Passphrase))
	if err != nil {
		return nil, err
	}
	if s.Certificate == "" {
		return []ssh.Signer{signer}, nil
	}

	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(s.Certificate))
	certificate, ok := key.(*ssh.Certificate)
	if !ok {
		return nil, errors.New("certificate must be the content of a -cert.pub file")
	}
	signer, err = ssh.NewCertSigner(certificate, signer)
	if err != nil {
		return nil, fmt.Errorf("certificate was issued for a different key than %s", argument)
	}
	return []ssh.Signer{signer}, nil
}

func (s Settings) readPrivateKey() ([]byte, error) {
	if s.PrivateKeyPath == "" {
		return []byte(s.PrivateKey), nil
	}
	path, err := homedir.Expand(s.PrivateKeyPath)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func parsePrivateKey(argument string, text []byte, passphrase string) (ssh.Signer, error) {
	const byteOrderMark = "\ufeff"
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	signer, err := ssh.ParsePrivateKey(text)
	if err == nil {
		return signer, nil
	}
	_, encrypted := errors.AsType[*ssh.PassphraseMissingError](err)
	if !encrypted {
		return nil, fmt.Errorf("%s is not a private key in OpenSSH or PEM format, which starts with -----BEGIN: %w",
			argument, err)
	}
	signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	if err != nil {
		return nil, fmt.Errorf("%s is encrypted, and passphrase is missing or wrong", argument)
	}
	return signer, nil
}
