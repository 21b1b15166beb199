package typed

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The kinds that a design declares storage in.
var (
	VolumeKind = object.Volume.WithVersion("v1")
	ClaimKind  = object.Claim.WithVersion("v1")
)

// Claim names a PersistentVolumeClaim.
type Claim struct{ Namespace, Name string }

// ID names it as an object.
func (c Claim) ID() object.ID {
	return object.ID{Kind: ClaimKind.Kind, Namespace: c.Namespace, Name: c.Name}
}

// ClaimOn returns the claim that a PersistentVolume is bound to or held for. It has no name if there is none.
func ClaimOn(persistent *unstructured.Unstructured) Claim {
	reference := object.Map(persistent.Object, "spec", "claimRef")
	return Claim{Namespace: object.Text(reference, "namespace"), Name: object.Text(reference, "name")}
}

// IsReleased reports whether a PersistentVolume is held for a claim that was deleted, so that not
// even one of the same name can bind to it.
func IsReleased(persistent *unstructured.Unstructured) bool {
	return object.Text(persistent.Object, "status", "phase") == "Released" && object.Text(persistent.Object, "spec", "claimRef", "uid") != ""
}

// Rebind opens a PersistentVolume that is held for an earlier claim of this name to the next one.
func (s *Scope) Rebind(ctx context.Context, volume string, claim object.ID) error {
	err := s.Edit(ctx, object.ID{Kind: VolumeKind.Kind, Name: volume}, func(live *unstructured.Unstructured) Fields {
		held := object.Map(live.Object, "spec", "claimRef")
		if held["uid"] == nil || held["namespace"] != claim.Namespace || held["name"] != claim.Name {
			return nil
		}
		// The volume's phase may lag. The claim is read after it, so that one just bound is not missed.
		if current, err := s.Get(ctx, claim); err != nil || (current != nil && held["uid"] == string(current.GetUID())) {
			return nil
		}
		return Fields{"spec": Fields{"claimRef": Fields{"uid": nil, "resourceVersion": nil}}}
	})
	if apierrors.IsForbidden(err) { // Rights in one namespace are enough until it comes to this.
		return nil
	}
	return err
}

// CanExpand reports whether the claims of a StorageClass can grow. If we may not read it, we assume so.
func (s *Scope) CanExpand(ctx context.Context, class string) (bool, error) {
	if class == "" {
		return false, nil
	}
	live, err := s.Get(ctx, object.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: class})
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	return live != nil && live.Object["allowVolumeExpansion"] == true, err
}
