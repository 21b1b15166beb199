package blueprint

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

func (driver) Find(
	ctx context.Context, cluster *engine.Engine, name string,
) (inventory.Inventory, attr.Arguments, error) {
	id, err := object.ParseID(name)
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	live, err := cluster.Find(ctx, id)
	if kube.IsNotServed(err) {
		err = fmt.Errorf("%w. The import ID is Kind[.group]/[namespace/]name, such as Deployment/shop/web", err)
	}
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	arguments := argumentsFor(live)
	return cluster.Import(live), arguments, nil
}

// argumentsFor returns the arguments that describe a live object. Plans show the definition, so it omits a Secret's
// data and any copies of the data. The omitted fields go into ignore_fields, so that an apply does not remove them.
func argumentsFor(live *unstructured.Unstructured) attr.Arguments {
	definition := ssa.Extract(live).Object
	arguments := attr.Arguments{"definition": definition, "own_imported_fields": true}
	if object.IDOf(live).GroupKind() != object.Secret {
		return arguments
	}
	delete(definition, "data")
	delete(object.Map(definition, "metadata"), "annotations") // Some tools keep a copy of the data there.
	ignored := []attr.Arguments{{"path": ".data"}, {"path": ".metadata.annotations"}}
	for _, key := range redact.SensitiveMetadataKeys(live, "labels") {
		delete(object.Map(definition, "metadata", "labels"), key)
		ignored = append(ignored, attr.Arguments{"path": ".metadata.labels" + object.KeyPath(key)})
	}
	arguments["ignore_fields"] = ignored
	return arguments
}

func (d driver) MatchImported(ctx context.Context, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	plan, err := d.newPlan(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	inv, _, err := c.Cluster.MatchImported(ctx, plan)
	return &lifecycle.Outcome{Inventory: inv, Summaries: plan.SummariesAfter(inv, nil)}, err
}

func (driver) List(
	ctx context.Context, cluster *engine.Engine, kind string, query kube.ListOptions,
) (names []string, err error) {
	resource, err := cluster.Client().FindKind(ctx, schema.ParseGroupKind(kind))
	if err != nil {
		return nil, err
	}
	query.MetadataOnly = true
	list, err := cluster.Client().List(ctx, resource, query)
	for _, live := range list.Items {
		names = append(names, object.IDOf(live).String())
	}
	return names, err
}
