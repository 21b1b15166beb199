package lightrun

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Importer imports and lists LightrunJavaAgents.
var Importer = typed.Importer[*Agent]{Kinds: []schema.GroupKind{agentKind.GroupKind()}, Import: importAgent}

// importAgent adopts the LightrunJavaAgent, but not its Secret.
func importAgent(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Agent, inventory.Inventory, error) {
	live, err := scope.GetExisting(ctx, meta.ID(agentKind.GroupKind(), meta.Name))
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	return &Agent{Meta: meta, Spec: specOf(live)}, scope.Import(live), nil
}

// specOf is the inverse of buildSpec. It reads an agent of any version of the operator.
func specOf(agent *unstructured.Unstructured) Spec {
	fields := object.Map(agent.Object, "spec")
	spec := typed.FromFields[Spec](fields)
	spec.WorkloadType = cmp.Or(spec.WorkloadType, "Deployment")
	spec.WorkloadName = cmp.Or(spec.WorkloadName, object.String(fields, "deploymentName"))
	return spec
}
