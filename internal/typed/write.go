package typed

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Patch reads an object, and sends the JSON merge patch that patchFor returns for it. If someone else writes the
// object in between, Patch starts again. It does nothing if the object does not exist or the patch is nil.
func (s *Scope) Patch(ctx context.Context, id object.ID, patchFor func(live *unstructured.Unstructured) Fields) error {
	ref, err := s.Ref(ctx, id)
	if err != nil {
		return err
	}
	return retryWhile(ctx, apierrors.IsConflict, func() error {
		live, err := s.Client().Get(ctx, ref)
		if live == nil {
			return err
		}
		patch := patchFor(live)
		if patch == nil {
			return nil
		}
		object.Merge(patch, Fields{"metadata": Fields{"resourceVersion": live.GetResourceVersion()}})
		_, err = s.Client().MergePatch(ctx, ref, patch, kube.WriteOptions{FieldManager: ownership.FieldManager})
		if err != nil {
			return fmt.Errorf("patching %s: %w", id, err)
		}
		return nil
	})
}

// Ensure creates an object that no resource owns, unless it exists, and returns the live object.
func (s *Scope) Ensure(ctx context.Context, content Fields) (*unstructured.Unstructured, error) {
	id := object.IDOf(&unstructured.Unstructured{Object: content})
	ref, err := s.Ref(ctx, id)
	if err != nil {
		return nil, err
	}
	created, err := s.Client().Create(ctx, ref, content, kube.WriteOptions{FieldManager: ownership.FieldManager})
	if err == nil {
		return created.Object, nil
	}
	// A quota or a webhook may refuse a second create before the server notices that the object exists.
	if live, _ := s.Get(ctx, id); live != nil {
		return live, nil
	}
	return nil, fmt.Errorf("creating %s: %w", id, err)
}

// Recreate deletes an object and waits until it is gone, so that the apply creates it again. It is for PreApply,
// after Policy.ApproveRecreation. It never deletes a newer object of the same name.
func (s *Scope) Recreate(ctx context.Context, live *unstructured.Unstructured) error {
	return s.delete(ctx, live, s.Policy)
}

// Discard is like Recreate, but does not ask for allow_data_loss. It is for a caller that has asked for that itself, or
// that knows that no data would be lost.
func (s *Scope) Discard(ctx context.Context, live *unstructured.Unstructured) error {
	policy := s.Policy
	policy.AllowDataLoss = true
	return s.delete(ctx, live, policy)
}

func (s *Scope) delete(ctx context.Context, live *unstructured.Unstructured, policy engine.Policy) error {
	id := object.IDOf(live)
	ref, err := s.Ref(ctx, id)
	if err == nil {
		err = s.Gate(s.Inventory, policy).ReviewAndExecute(ctx, ref, live)
	}
	if err != nil {
		return fmt.Errorf("deleting %s: %w", id, err)
	}
	return s.AwaitGone(ctx, id)
}

// Remove deletes the resource's objects of the given kinds, or all of its objects if no kind is given. It disowns
// them instead if the policy keeps them. It is for Destroy.
func (s *Scope) Remove(ctx context.Context, kinds ...schema.GroupKind) error {
	selected := s.Inventory.Clone()
	maps.DeleteFunc(selected.Records, func(id object.ID, _ inventory.Record) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, id.GroupKind())
	})
	result, err := s.Destroy(ctx, selected, s.Policy)
	s.Warnings = append(s.Warnings, result.Warnings...)
	return err
}
