package typed

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Scope is the cluster as one operation on one typed resource sees it.
type Scope struct {
	*engine.Engine
	engine.Policy
	// Ignore is the user's ignore_fields.
	Ignore []engine.Ignore
	// Prior is the inventory from before the operation. Inventory is the same until the objects are applied.
	Prior, Inventory inventory.Inventory
	// Planning says that nothing is waited for, and that the apply is yet to come.
	Planning bool
	Warnings []engine.Warning
	// Hosts finds one of the provider's by its name.
	Hosts func(name string) (*remote.Host, error)

	versions sync.Map
}

// Shares reports whether a live object, which may be nil, is somebody else's that the resource only uses or
// patches. What the resource has made is its own, whatever if_exists says.
func (s *Scope) Shares(live *unstructured.Unstructured) bool {
	if live == nil || !s.IfExists.Shares() {
		return false
	}
	return !s.Inventory.Owns(live) || s.Inventory.Records[object.IDOf(live)].Imported
}

// Prefer has a kind read in this version, as another may need a conversion that loses fields.
func (s *Scope) Prefer(kind schema.GroupVersionKind) {
	s.versions.Store(kind.GroupKind(), kind.Version)
}

// Warn tells the user of something, once.
func (s *Scope) Warn(summary, format string, args ...any) {
	if warning := (engine.Warning{Summary: summary, Detail: fmt.Sprintf(format, args...)}); !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// RetryNotYet repeats an attempt for a while, as long as its error came from NotYet.
func (s *Scope) RetryNotYet(ctx context.Context, attempt func() error) error {
	return kube.Retry(ctx, func(err error) time.Duration {
		if IsNotYet(err) && !s.Planning {
			return wait.DependencyTimeout
		}
		return 0
	}, attempt)
}

// Serves reports whether the cluster has the kind in exactly that version.
func (s *Scope) Serves(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	_, err := s.Client().Resolve(ctx, kind)
	if kube.IsNotServed(err) {
		return false, nil
	}
	return err == nil, err
}

// NotInstalled is the error for a kind that the cluster lacks.
func NotInstalled(product, kind string) error {
	return NotYet("the cluster does not serve %s, so %s is not installed. If another resource installs it, add depends_on", kind, product)
}

// Ref finds an object's address, in the preferred version or else the one in which the resource wrote it.
func (s *Scope) Ref(ctx context.Context, id object.ID) (kube.Ref, error) {
	version := s.Inventory.Records[id].Version
	if preferred, ok := s.versions.Load(id.GroupKind()); ok {
		version = preferred.(string)
	}
	resource, err := s.Client().ResolveAnyVersion(ctx, id.GroupKind().WithVersion(version))
	return resource.At(id.Namespace, id.Name), err
}

// Get returns nil if the object or its kind does not exist.
func (s *Scope) Get(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	ref, err := s.Ref(ctx, id)
	if kube.IsNotServed(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	live, err := s.Client().Get(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", id, err)
	}
	return live, nil
}

// Existing is Get for an object whose absence is an error.
func (s *Scope) Existing(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	live, err := s.Get(ctx, id)
	if live == nil && err == nil {
		err = fmt.Errorf("%s does not exist", id)
	}
	return live, err
}

// List returns nothing if the kind does not exist.
func (s *Scope) List(ctx context.Context, kind schema.GroupKind, query kube.Query) ([]*unstructured.Unstructured, error) {
	ref, err := s.Ref(ctx, object.ID{Group: kind.Group, Kind: kind.Kind})
	if kube.IsNotServed(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	list, err := s.Client().List(ctx, ref.Resource, query)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind, err)
	}
	return list.Items, nil
}

// IfAllowed makes nothing of what we may not read, for a check that can be done without.
func IfAllowed[T any](found T, err error) (T, error) {
	if apierrors.IsForbidden(err) {
		return found, nil
	}
	return found, err
}

// CRD returns a CustomResourceDefinition's versions, or none if it is missing or we may not read it.
func (s *Scope) CRD(ctx context.Context, name string) (versions []Fields, err error) {
	crd, err := IfAllowed(s.Get(ctx, object.ID{Group: object.CRD.Group, Kind: object.CRD.Kind, Name: name}))
	if crd == nil {
		return nil, err
	}
	return object.Maps(crd.Object, "spec", "versions"), nil
}

// Edit sends a merge patch that change makes from the live object, and repeats both if somebody
// else wrote in between. A nil patch sends nothing.
func (s *Scope) Edit(ctx context.Context, id object.ID, change func(live *unstructured.Unstructured) Fields) error {
	ref, err := s.Ref(ctx, id)
	if err != nil {
		return err
	}
	whileConflicting := func(err error) time.Duration {
		if apierrors.IsConflict(err) {
			return wait.DependencyTimeout
		}
		return 0
	}
	return kube.Retry(ctx, whileConflicting, func() error {
		live, err := s.Client().Get(ctx, ref)
		if live == nil {
			return err
		}
		patch := change(live)
		if patch == nil {
			return nil
		}
		object.Merge(patch, Fields{"metadata": Fields{"resourceVersion": live.GetResourceVersion()}})
		if _, err := s.Client().Merge(ctx, ref, patch, kube.WriteOptions{Manager: ownership.FieldManager}); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		return nil
	})
}

// Recreate deletes the very object that was seen, so that the apply makes it anew, and waits until it is gone.
func (s *Scope) Recreate(ctx context.Context, live *unstructured.Unstructured) error {
	id := object.IDOf(live)
	ref, err := s.Ref(ctx, id)
	if err == nil {
		err = s.Gate(s.Inventory, s.Policy).ReviewAndExecute(ctx, ref, live)
	}
	if err != nil {
		return fmt.Errorf("deleting %s: %w", id, err)
	}
	return s.AwaitGone(ctx, id)
}

// Hide takes an object's values out of what a controller says of it, unless they may be shown.
func (s *Scope) Hide(live *unstructured.Unstructured, text string) string {
	var values redact.Redactor
	if !s.ShowValues {
		values.Add(live)
	}
	return values.Text(text)
}

// Remove has the engine delete or release those of the site's objects that are of these kinds, or all.
func (s *Scope) Remove(ctx context.Context, kinds ...schema.GroupKind) error {
	part := s.Inventory
	part.Records = map[object.ID]inventory.Record{}
	for id, record := range s.Inventory.Records {
		if len(kinds) == 0 || slices.Contains(kinds, id.GroupKind()) {
			part.Records[id] = record
		}
	}
	result, err := s.Destroy(ctx, part, s.Policy)
	s.Warnings = append(s.Warnings, result.Warnings...)
	return err
}

// WillDelete reports whether a destroy deletes the live object, which may be nil.
func (s *Scope) WillDelete(live *unstructured.Unstructured) bool {
	return live != nil && !s.Keep && s.Inventory.Owns(live)
}
