package lightrun

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Catalog finds existing agents.
var Catalog = typed.Catalog[*Agent]{Kinds: []schema.GroupKind{agentKind.GroupKind()}, Import: importAgent}

// importAgent leaves its Secret whose it is.
func importAgent(ctx context.Context, site *typed.Site, meta typed.Meta) (*Agent, engine.Inventory, error) {
	a := &Agent{Meta: meta}
	live, err := site.Existing(ctx, a.Main())
	if err != nil {
		return nil, engine.Inventory{}, err
	}
	a.Spec = specOf(live)
	return a, engine.Imported(live), nil
}

func specOf(live *unstructured.Unstructured) Spec {
	spec := typed.As[Spec](object.Map(live.Object, "spec"))
	spec.WorkloadType, spec.WorkloadName = cmp.Or(spec.WorkloadType, "Deployment"), cmp.Or(spec.WorkloadName, object.Text(live.Object, "spec", "deploymentName"))
	return spec
}
