package blueprint

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Find leaves a Secret's data out of the definition, which plans show, and has it left as it is.
func (driver) Find(ctx context.Context, cluster *engine.Engine, name string) (inventory.Inventory, attr.Arguments, error) {
	id, err := object.ParseID(name)
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	live, err := cluster.Find(ctx, id)
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	definition := ssa.Extract(live).Object
	found := attr.Arguments{"definition": definition, "own_imported_fields": true}
	if object.IDOf(live).GroupKind() == object.Secret {
		delete(definition, "data")
		delete(object.Map(definition, "metadata"), "annotations") // Some tools keep a copy of the data there.
		ignored := []attr.Arguments{{"path": ".data"}, {"path": ".metadata.annotations"}}
		for _, key := range redact.Copies(live, "labels") {
			delete(object.Map(definition, "metadata", "labels"), key)
			ignored = append(ignored, attr.Arguments{"path": ".metadata.labels" + object.KeyPath(key)})
		}
		found["ignore_fields"] = ignored
	}
	return cluster.Import(live), found, nil
}

func (d driver) MatchImported(ctx context.Context, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	plan, err := d.newPlan(ctx, c)
	if err != nil {
		return nil, err
	}
	inv, _, err := c.Cluster.MatchImported(ctx, plan)
	return &lifecycle.Outcome{Inventory: inv, Summaries: plan.SummariesAfter(inv, nil)}, err
}

func (driver) List(ctx context.Context, cluster *engine.Engine, kind string, query kube.Query) (names []string, err error) {
	resource, err := cluster.Client().Find(ctx, schema.ParseGroupKind(kind))
	if err != nil {
		return nil, err
	}
	query.MetadataOnly = true
	list, err := cluster.Client().List(ctx, resource, query)
	for _, id := range typed.IDsOf(list.Items) {
		names = append(names, id.String())
	}
	return names, err
}
