package typed

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Get reads an object. It returns nil if the object or its kind does not exist. A plan writes nothing, so it reads
// each object only once.
func (s *Scope) Get(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	ref, err := s.Ref(ctx, id)
	if kube.IsNotServed(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if seen, ok := s.seenInPlan.Load(ref); ok && s.Planning {
		return seen.(*unstructured.Unstructured).DeepCopy(), nil
	}
	live, err := s.Client().Get(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", id, err)
	}
	if s.Planning {
		s.seenInPlan.Store(ref, live.DeepCopy())
	}
	return live, nil
}

// GetExisting is like Get, but fails if the object does not exist.
func (s *Scope) GetExisting(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	live, err := s.Get(ctx, id)
	if live == nil && err == nil {
		return nil, fmt.Errorf("%s does not exist. Check its name and namespace", id)
	}
	return live, err
}

// GetDependency is like Get, but fails with a NotYet error if the object does not exist.
func (s *Scope) GetDependency(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	live, err := s.Get(ctx, id)
	if live == nil && err == nil {
		return nil, NotYet("%s does not exist. Check its name. If another resource creates it, add depends_on", id)
	}
	return live, err
}

// List lists the objects of a kind. The list is empty if the kind does not exist.
func (s *Scope) List(
	ctx context.Context, kind schema.GroupKind, query kube.ListOptions,
) ([]*unstructured.Unstructured, error) {
	ref, err := s.Ref(ctx, object.ID{Group: kind.Group, Kind: kind.Kind})
	if kube.IsNotServed(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	list, err := s.Client().List(ctx, ref.Resource, query)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind, err)
	}
	return list.Items, nil
}

// IDsOf returns the IDs of live objects.
func IDsOf(objects []*unstructured.Unstructured) []object.ID {
	var ids []object.ID
	for _, live := range objects {
		ids = append(ids, object.IDOf(live))
	}
	return ids
}

// Serves reports whether the cluster serves the kind in exactly that API version.
func (s *Scope) Serves(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	_, err := s.Client().Resolve(ctx, kind)
	if kube.IsNotServed(err) {
		return false, nil
	}
	return err == nil, err
}

// CRDVersions returns the spec.versions of a CRD. It returns none if the CRD does not exist or may not be read.
func (s *Scope) CRDVersions(ctx context.Context, name string) ([]Fields, error) {
	crd, err := IgnoreForbidden(s.Get(ctx, object.ID{Group: object.CRD.Group, Kind: object.CRD.Kind, Name: name}))
	if crd == nil {
		return nil, err
	}
	return object.Maps(crd.Object, "spec", "versions"), nil
}

// PreferVersion sets the API version in which the scope reads a kind. Conversion to another version may lose fields.
func (s *Scope) PreferVersion(kind schema.GroupVersionKind) {
	s.preferredVersions.Store(kind.GroupKind(), kind.Version)
}

// Ref resolves an ID. It uses the version given to PreferVersion, or else the version in which the resource applied
// the object, or else the server's preferred version.
func (s *Scope) Ref(ctx context.Context, id object.ID) (kube.Ref, error) {
	version := s.Inventory.Records[id].Version
	if preferred, ok := s.preferredVersions.Load(id.GroupKind()); ok {
		version = preferred.(string)
	}
	served, err := s.Client().ResolveAnyVersion(ctx, id.GroupKind().WithVersion(version))
	return served.At(id.Namespace, id.Name), err
}
