// Package agentinjection implements the kubewright_agent_injection resource.
package agentinjection

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("agent_injection", resourceSchema(), lightrun.Importer, importArguments)
}
