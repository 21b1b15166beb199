package openyurt

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PoolImporter finds and imports existing NodePools.
var PoolImporter = typed.Importer[*Pool]{
	Kinds:         []schema.GroupKind{poolKind},
	ClusterScoped: true,
	Import:        importPool,
}

func importPool(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Pool, inventory.Inventory, error) {
	// This makes the scope read the pool in its storage version.
	if _, err := detectPoolAPIVersion(ctx, scope); err != nil {
		return nil, inventory.Inventory{}, err
	}
	live, err := scope.GetExisting(ctx, meta.ID(poolKind, meta.Name))
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	return poolFrom(meta, live), scope.Import(live), nil
}

// poolFrom is the inverse of Pool.Build.
func poolFrom(meta typed.Meta, live *unstructured.Unstructured) *Pool {
	attributes := attributesOf(live)
	_, labelsEdgeWorkers := attributes.Labels[edgeWorkerLabel]
	delete(attributes.Labels, edgeWorkerLabel)
	pool := &Pool{
		Meta:             meta,
		Type:             object.String(live.Object, "spec", "type"),
		NodeAttributes:   attributes,
		Nodes:            nodesInStatus(live),
		LabelEdgeWorkers: labelsEdgeWorkers,
	}
	// A value that the argument would reject stays an ordinary annotation.
	autonomy := attributes.Annotations[autonomyAnnotation]
	if pool.Type == EdgePool && ValidateAutonomy(autonomy) == nil {
		pool.Autonomy = autonomy
		delete(attributes.Annotations, autonomyAnnotation)
	}
	return pool
}
