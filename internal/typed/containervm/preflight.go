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
func (m *Machine) readHostKey(ctx context.Context, scope *typed.Scope) (private, public string, err error) {
	secret, err := scope.Get(ctx, m.secretID())
	if secret == nil {
		return "", "", err
	}
	private = object.SecretData(secret)[hostKeyField]
	if signer, err := ssh.ParsePrivateKey([]byte(private)); err == nil {
		return private, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), nil
	}
	return "", "", nil
}

// Preflight implements typed.Reconciler. It makes a host key only if there is none.
func (m *Machine) Preflight(ctx context.Context, scope *typed.Scope) (facts Facts, err error) {
	if facts.hostname, err = m.Hostname(ctx, scope); err != nil {
		return facts, err
	}
	if m.Password != "" { // Hashed here, as not every image has a program for that.
		hash, err := bcrypt.GenerateFromPassword([]byte(m.Password), bcrypt.DefaultCost)
		if err != nil {
			return facts, typed.Invalid("password_wo", "%w", err)
		}
		facts.passwordHash = string(hash)
	}
	if facts.privateHostKey, _, err = m.readHostKey(ctx, scope); err != nil || facts.privateHostKey != "" {
		return facts, err
	}
	_, key, keyErr := ed25519.GenerateKey(nil)
	block, blockErr := ssh.MarshalPrivateKey(key, "")
	if err := errors.Join(keyErr, blockErr); err != nil {
		return facts, err
	}
	facts.privateHostKey = string(pem.EncodeToMemory(block))
	return facts, nil
}
