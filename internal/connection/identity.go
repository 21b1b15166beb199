package connection

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
)

// Identity tells one cluster from another, and how the settings led to it. It is stored in state,
// so it holds hashes in place of addresses and paths.
type Identity struct {
	// UID is that of the Namespace kube-system, or empty if we may not read it.
	UID string `json:"uid,omitempty"`
	// Endpoint stands for the server's address and its CA.
	Endpoint string `json:"endpoint,omitempty"`
	// Context is the kubeconfig's, if there is one.
	Context string `json:"context,omitempty"`
	// Ambient stands for the kubeconfig files, if the environment has named them.
	Ambient string `json:"ambient,omitempty"`
	// Explicit says that the configuration itself names the context or the server.
	Explicit bool `json:"-"`
}

func (s Settings) identity(config *rest.Config, context string) Identity {
	resolved := rest.CopyConfig(config)
	_ = rest.LoadTLSFiles(resolved) // The client reports a file that cannot be read.
	identity := Identity{
		Endpoint: hashOf(config.Host, s.FromHost, string(resolved.CAData)),
		Context:  context,
		Explicit: context == "" || s.ConfigContext != nil,
	}
	if s.FromEnvironment {
		identity.Ambient = hashOf(s.ConfigPaths...)
	}
	return identity
}

func hashOf(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// IsSame reports whether both are one cluster. If sure is false, they may be so all the same.
func (i Identity) IsSame(recorded Identity) (same, sure bool) {
	if i.UID != "" && recorded.UID != "" {
		return i.UID == recorded.UID, true
	}
	same = i.Endpoint == recorded.Endpoint
	return same, same
}

// CheckChange is for a cluster that is not the recorded one. It returns an error unless that is deliberate:
// the configuration names the new one, or the same context now leads to it, as after a rebuild.
func (i Identity) CheckChange(recorded Identity) error {
	isOtherFile := i.Ambient != "" && i.Ambient != recorded.Ambient
	if i.Explicit || (i.Context == recorded.Context && !isOtherFile) {
		return nil
	}
	now := fmt.Sprintf("the kubeconfig's current context is now %q", i.Context)
	if i.Context == recorded.Context {
		now = fmt.Sprintf("the environment now names another kubeconfig, with its own context %q", i.Context)
	}
	setting := fmt.Sprintf("config_context = %q", i.Context)
	if i.Ambient != "" {
		setting = "config_path and " + setting
	}
	return fmt.Errorf("the resource is on %s, but %s, which is another cluster. Nothing was changed. "+
		"Switch back or, to move to that cluster and leave the first as it is, "+
		"set %s in the provider block", recorded, now, setting)
}

func (i Identity) String() string {
	if i.Context == "" {
		return "the cluster that the provider block named"
	}
	return fmt.Sprintf("the cluster of the context %q", i.Context)
}
