package typed

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Importer finds existing objects that a typed resource can manage, for `terraform import` and
// `terraform query`. R is the resource's Reconciler.
type Importer[R any] struct {
	// Kinds lists the kinds that the main object may have.
	Kinds []schema.GroupKind
	// ClusterScoped is true if those kinds have no namespace.
	ClusterScoped bool
	// Accepts reports whether the resource can manage an object of those kinds. If it is nil, all are accepted.
	Accepts func(main *unstructured.Unstructured) bool
	// Import is the inverse of Build. It reads the spec from the cluster, given the main object's namespace
	// and name, and returns the inventory of a new resource that owns the objects.
	Import func(context.Context, *Scope, Meta) (R, inventory.Inventory, error)
}

// List names the main objects that match a query.
func (i Importer[R]) List(ctx context.Context, scope *Scope, query kube.ListOptions) ([]object.ID, error) {
	query.MetadataOnly = i.Accepts == nil
	var ids []object.ID
	for _, kind := range i.Kinds {
		found, err := scope.List(ctx, kind, query)
		if err != nil {
			return nil, err
		}
		for _, main := range found {
			if i.Accepts == nil || i.Accepts(main) {
				ids = append(ids, object.IDOf(main))
			}
		}
	}
	return ids, nil
}

// GetIfApplied is like Get, but also returns nil for an object that this provider did not apply. An import uses
// it so as not to adopt an unrelated object that happens to have the expected name.
func (s *Scope) GetIfApplied(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	live, err := s.Get(ctx, id)
	if live == nil || !ownership.WasApplied(live) {
		return nil, err
	}
	return live, nil
}
