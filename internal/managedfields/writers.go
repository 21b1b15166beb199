package managedfields

import (
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The API server does not record whether a person or a controller wrote a field. A manager's name is usually that of
// its program, and is the best evidence there is.
var (
	toolName = regexp.MustCompile(`(?i)^(kubectl|oc$|k9s|headlamp|dashboard|mozilla|node-fetch|curl|` +
		`helm|kustomize|argocd|kapp|pulumi|terraform|hashicorp|kubewright)`)
	terraformName  = regexp.MustCompile(`(?i)terraform|tofu|hashicorp|kubewright|helm`)
	controllerName = regexp.MustCompile(`(?i)^(kube-|kubelet$|k3s$)|controller|operator|manager|injector|scaler`)
)

// IsTool reports whether a manager is known to write on a person's behalf, as kubectl and deployment tools do.
func IsTool(manager string) bool { return toolName.MatchString(manager) }

// MayBeTerraform reports whether a manager may write values from a Terraform configuration.
func MayBeTerraform(manager string) bool { return terraformName.MatchString(manager) }

// IsController reports whether the manager is known to be a controller. A manager may be neither that nor a tool.
func (e Entry) IsController() bool {
	return !IsTool(e.Manager()) && (e.subresource() != "" || controllerName.MatchString(e.Manager()))
}

// IsManualEdit reports whether the entry records a one-off change. A server-side apply is not one, except kubectl's:
// its manager has declared the fields, and expects them to stay.
func (e Entry) IsManualEdit() bool {
	if e.operation() == "Apply" {
		return strings.HasPrefix(e.Manager(), "kubectl")
	}
	return !e.IsController() && e.subresource() != "status"
}

// WritersBetween returns the managers whose last change to the object, other than to a subresource, is in a span of
// time.
func WritersBetween(u *unstructured.Unstructured, from, until time.Time) (managers []string) {
	for _, entry := range u.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(from) && until.After(entry.Time.Time) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
