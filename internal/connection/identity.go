package connection

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
)

// Identity identifies a cluster, and records how the settings selected it. It is stored in Terraform
// state, so it holds hashes instead of addresses and paths.
type Identity struct {
	// UID is the UID of the kube-system Namespace. It is empty if reading that Namespace is forbidden.
	UID string `json:"uid,omitempty"`
	// EndpointHash is a hash of the server's address and CA.
	EndpointHash string `json:"endpoint,omitempty"`
	// Context is the name of the kubeconfig context, if a kubeconfig is used.
	Context string `json:"context,omitempty"`
	// EnvPathsHash is a hash of the kubeconfig paths, if they came from an environment variable.
	EnvPathsHash string `json:"ambient,omitempty"`
	// Explicit means that the provider block names the context or the server.
	Explicit bool `json:"-"`
}

func (s Settings) identity(config *rest.Config, context string) Identity {
	resolved := rest.CopyConfig(config)
	_ = rest.LoadTLSFiles(resolved) // Creating the client reports an unreadable file.
	controlPlanes := strings.Join(slices.Sorted(slices.Values(s.ControlPlanes())), "\x00")
	identity := Identity{
		EndpointHash: hashOf(config.Host, controlPlanes, string(resolved.CAData)),
		Context:      context,
		Explicit:     context == "" || (s.ConfigContext != nil && s.variables == ""),
	}
	if s.variables != "" {
		identity.EnvPathsHash = hashOf(s.ConfigPaths...)
	}
	return identity
}

func hashOf(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// IsSame reports whether two identities are the same cluster. If either UID is missing, it compares the endpoints. A
// mismatch is then not certain, because different endpoints may lead to the same cluster.
func (i Identity) IsSame(recorded Identity) (same, certain bool) {
	if i.UID != "" && recorded.UID != "" {
		return i.UID == recorded.UID, true
	}
	same = i.EndpointHash == recorded.EndpointHash
	return same, same
}

// CheckChange returns an error if the change from the recorded cluster to this cluster looks accidental. A change is
// deliberate if the provider block names the new cluster, or if the same context in the same kubeconfig now points to
// the new cluster, as happens after a rebuild.
func (i Identity) CheckChange(recorded Identity) error {
	isOtherKubeconfig := i.EnvPathsHash != "" && i.EnvPathsHash != recorded.EnvPathsHash
	if i.Explicit || (i.Context == recorded.Context && !isOtherKubeconfig) {
		return nil
	}
	change := fmt.Sprintf("the kubeconfig's current context is now %q", i.Context)
	if i.Context == recorded.Context {
		change = fmt.Sprintf("the environment now names another kubeconfig, with its own context %q", i.Context)
	}
	settings := fmt.Sprintf("config_context = %q", i.Context)
	if i.EnvPathsHash != "" {
		settings = "config_path and " + settings
	}
	return fmt.Errorf("the resource is on %s, but %s, which is a different cluster. Nothing was changed. "+
		"Switch back to the original cluster. To move the resource instead, and leave its objects on the "+
		"original cluster, set %s in the provider block", recorded, change, settings)
}

func (i Identity) String() string {
	if i.Context == "" {
		return "the cluster that the provider block named"
	}
	return fmt.Sprintf("the cluster of the context %q", i.Context)
}
