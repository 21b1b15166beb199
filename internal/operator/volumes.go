package operator

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// IsReleased reports whether a PersistentVolume is held for a claim that was deleted, so that not
// even one of the same name can bind to it.
func IsReleased(persistent *unstructured.Unstructured) bool {
	return object.Text(persistent.Object, "status", "phase") == "Released" && object.Text(persistent.Object, "spec", "claimRef", "uid") != ""
}

// Rebind opens a released PersistentVolume, unless it is only used, to the next claim of that name.
func (s *Site) Rebind(ctx context.Context, persistent object.ID) error {
	return s.Edit(ctx, persistent, func(live *unstructured.Unstructured) Fields {
		if !IsReleased(live) || (s.IfExists.Shares() && !s.Inventory.Owns(live)) {
			return nil
		}
		return Fields{"spec": Fields{"claimRef": Fields{"uid": nil, "resourceVersion": nil}}}
	})
}
