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

// logins returns the ways to log in, and the agent's connection, if any, to close afterwards.
func (s Settings) logins(password *password) (methods []ssh.AuthMethod, agentLink io.Closer, err error) {
	signers, err := s.signers()
	if err != nil {
		return nil, nil, err
	}
	if s.Agent {
		agent, link, err := sshagent.New()
		if err != nil {
			return nil, nil, fmt.Errorf("agent: %w", err)
		}
		held, err := agent.Signers()
		if err != nil {
			return nil, link, fmt.Errorf("agent: %w", err)
		}
		signers, agentLink = append(signers, held...), link
	}
	if len(signers) > 0 {
		methods = append(methods, ssh.PublicKeys(signers...)) // The client tries only one method of each type.
	}
	if password.text != "" {
		password.isOnlyLogin = len(signers) == 0
		methods = append(methods, ssh.PasswordCallback(password.offer), ssh.KeyboardInteractive(password.answer))
	}
	if len(methods) == 0 {
		err = errors.New("there is nothing to log in with: set private_key, private_key_path or password, or agent with a key added")
	}
	return methods, agentLink, err
}

// password is offered sparingly, as three refusals lock an account. The second offer is for a host
// that was still booting.
type password struct {
	text        string
	isOnlyLogin bool
	// refusals counts the offers since the last login.
	refusals int
	offered  time.Time
}

func (p *password) offer() (string, error) {
	const mostRefusals, pause = 2, 15 * time.Second
	switch refused := errors.New("it has refused the password"); {
	case p.refusals >= mostRefusals && p.isOnlyLogin:
		return "", hopeless{refused}
	case p.refusals >= mostRefusals || (p.refusals > 0 && time.Since(p.offered) < pause):
		return "", refused
	}
	p.refusals, p.offered = p.refusals+1, time.Now()
	return p.text, nil
}

func (p *password) answer(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	text, err := p.offer()
	return slices.Repeat([]string{text}, len(questions)), err
}

func (s Settings) signers() ([]ssh.Signer, error) {
	argument, text := "private_key", []byte(s.PrivateKey)
	if s.PrivateKeyPath != "" {
		path, err := homedir.Expand(s.PrivateKeyPath)
		if argument = "private_key_path"; err == nil {
			text, err = os.ReadFile(path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", argument, err)
		}
	} else if s.PrivateKey == "" {
		return nil, nil
	}

	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	signer, err := ssh.ParsePrivateKey(text)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(oneLine(s.Passphrase))); err != nil {
			return nil, fmt.Errorf("%s is encrypted, and passphrase is missing or wrong", argument)
		}
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a private key in OpenSSH's or PEM form, starting with -----BEGIN: %w", argument, err)
	}
	if s.Certificate == "" {
		return []ssh.Signer{signer}, nil
	}

	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(s.Certificate))
	certificate, ok := key.(*ssh.Certificate)
	if !ok {
		return nil, errors.New("certificate is not the text of a -cert.pub file")
	}
	if signer, err = ssh.NewCertSigner(certificate, signer); err != nil {
		return nil, fmt.Errorf("certificate is not for %s", argument)
	}
	return []ssh.Signer{signer}, nil
}
