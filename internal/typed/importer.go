package typed

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Importer finds the designs of one type that exist on a cluster.
type Importer[D any] struct {
	// Kinds are those that the main object may be of.
	Kinds []schema.GroupKind
	// ClusterWide says that they have no namespaces.
	ClusterScoped bool
	// Accepts, unless nil, tells the type's objects from others of those kinds.
	Accepts func(main *unstructured.Unstructured) bool
	// Import reads the settings of one, and the inventory of a new resource that holds it.
	Import func(context.Context, *Scope, Meta) (D, inventory.Inventory, error)
}

// List names the main objects that a query selects.
func (c Importer[D]) List(ctx context.Context, scope *Scope, query kube.Query) (ids []object.ID, err error) {
	query.MetadataOnly = c.Accepts == nil
	for _, kind := range c.Kinds {
		found, err := scope.List(ctx, kind, query)
		if err != nil {
			return nil, err
		}
		ids = append(ids, IDsOf(slices.DeleteFunc(found, func(u *unstructured.Unstructured) bool { return c.Accepts != nil && !c.Accepts(u) }))...)
	}
	return ids, nil
}

// OurWork returns nil unless the object exists and some resource has made it. An import leaves
// alone a namesake that others made.
func (s *Scope) OurWork(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	live, err := s.Get(ctx, id)
	if live == nil || !ownership.WasApplied(live) {
		return nil, err
	}
	return live, nil
}
