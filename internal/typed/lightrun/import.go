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

// Importer finds existing agents.
var Importer = typed.Importer[*Agent]{Kinds: []schema.GroupKind{agentKind.GroupKind()}, Import: importAgent}

// importAgent leaves its Secret whose it is.
func importAgent(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Agent, inventory.Inventory, error) {
	a := &Agent{Meta: meta}
	live, err := scope.Existing(ctx, a.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	a.Spec = specOf(live)
	return a, scope.Import(live), nil
}

func specOf(live *unstructured.Unstructured) Spec {
	spec := typed.As[Spec](object.Map(live.Object, "spec"))
	spec.WorkloadType, spec.WorkloadName = cmp.Or(spec.WorkloadType, "Deployment"), cmp.Or(spec.WorkloadName, object.Text(live.Object, "spec", "deploymentName"))
	return spec
}
