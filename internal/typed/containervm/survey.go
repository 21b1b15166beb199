package containervm

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"strings"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// hostKeyField of the Secret is the only place that has the private key.
const hostKeyField = "host_key"

// readHostKey returns nothing if the Secret has no key.
func (m *Machine) readHostKey(ctx context.Context, site *typed.Site) (private, public string, err error) {
	secret, err := site.Get(ctx, m.secretID())
	if secret == nil {
		return "", "", err
	}
	private = object.SecretData(secret)[hostKeyField]
	if signer, err := ssh.ParsePrivateKey([]byte(private)); err == nil {
		return private, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), nil
	}
	return "", "", nil
}

// Survey implements typed.Design. It makes a host key only if there is none.
func (m *Machine) Survey(ctx context.Context, site *typed.Site) (err error) {
	if err := m.Locate(ctx, site); err != nil {
		return err
	}
	if m.Password != "" { // Hashed here, as not every image has a program for that.
		hash, err := bcrypt.GenerateFromPassword([]byte(m.Password), bcrypt.DefaultCost)
		if err != nil {
			return typed.Invalid("password_wo", "%w", err)
		}
		m.passwordHash = string(hash)
	}
	if m.privateHostKey, _, err = m.readHostKey(ctx, site); err != nil || m.privateHostKey != "" {
		return err
	}
	_, key, keyErr := ed25519.GenerateKey(nil)
	block, blockErr := ssh.MarshalPrivateKey(key, "")
	if err := errors.Join(keyErr, blockErr); err != nil {
		return err
	}
	m.privateHostKey = string(pem.EncodeToMemory(block))
	return nil
}
