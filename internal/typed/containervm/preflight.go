package containervm

import (
	"context"

	"golang.org/x/crypto/bcrypt"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Facts are what Preflight finds out about the cluster, or generates.
type Facts struct {
	// hostname is the hostname label of the node that the VM is pinned to.
	hostname       string
	privateHostKey string
	// passwordHash is empty if the VM has no password.
	passwordHash string
}

// Preflight implements typed.Reconciler. It generates a host key only if the live Secret has no valid key.
func (v *VM) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	hostname, err := v.Hostname(ctx, scope)
	if err != nil {
		return Facts{}, err
	}
	passwordHash, err := hashPassword(v.Password)
	if err != nil {
		return Facts{}, err
	}
	key, err := v.readHostKey(ctx, scope)
	if err == nil && key.private == "" {
		key.private, err = generateHostKey()
	}
	return Facts{hostname: hostname, privateHostKey: key.private, passwordHash: passwordHash}, err
}

// hashPassword returns the hash for /etc/shadow. The provider computes it because not every image has a program
// that can hash a password.
func hashPassword(password string) (string, error) {
	if password == "" {
		return "", nil
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return "", typed.InvalidArgument("password_wo", "%w", err)
	}
	return string(hash), nil
}
