package containervm

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// hostKey is the VM's SSH host key. The zero value means that there is no key.
type hostKey struct {
	// private is in PEM format.
	private string
	// public is in the format of a .pub file.
	public string
}

// readHostKey returns the zero value if the Secret is missing or has no valid key.
func (v *VM) readHostKey(ctx context.Context, scope *typed.Scope) (hostKey, error) {
	secret, err := scope.Get(ctx, v.secretID())
	if secret == nil {
		return hostKey{}, err
	}
	return parseHostKey(object.SecretData(secret)[hostKeyFile]), nil
}

func parseHostKey(private string) hostKey {
	signer, err := ssh.ParsePrivateKey([]byte(private))
	if err != nil {
		return hostKey{}
	}
	public := ssh.MarshalAuthorizedKey(signer.PublicKey())
	return hostKey{private: private, public: strings.TrimSpace(string(public))}
}

// generateHostKey returns a new private key in PEM format.
func generateHostKey() (string, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", fmt.Errorf("generating a host key: %w", err)
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return "", fmt.Errorf("encoding the host key: %w", err)
	}
	return string(pem.EncodeToMemory(block)), nil
}
