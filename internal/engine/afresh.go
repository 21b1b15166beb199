package engine

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// isFromFailedCreate reports whether an object is left from a create that this apply resumes, and may be made anew.
func (r *run) isFromFailedCreate(t *task) bool {
	if t.live == nil || r.modeOf(t) != Owned || r.isKeptByPartner(t.live) || r.holdsData || deletion.HoldsData(t.live) {
		return false
	}
	_, isInherited := r.creation.inherited[t.live.GetUID()]
	return isInherited || (r.Resuming && ownership.OwnerOf(t.live) != r.inventory.Owner)
}

// isStuck reports whether an object serves nothing, and can only succeed as a new one. A Job does not run twice,
// and a StatefulSet never replaces a pod that has not become ready.
func isStuck(live *unstructured.Unstructured) bool {
	state := readiness.Of(live).State
	servesNothing := object.Integer(live.Object, "status", "readyReplicas") == 0
	switch live.GroupVersionKind().GroupKind() {
	case object.Job, object.Pod, object.Deployment:
		return state == readiness.Failed && servesNothing
	case object.StatefulSet:
		return state != readiness.Ready && servesNothing
	default:
		return false
	}
}

// mustStartAfresh is for a custom object of a failed create whose update was refused, as for an immutable field.
// The recreation validates the new one first, so a typo deletes nothing.
func (r *run) mustStartAfresh(t *task, refusal error) bool {
	mayBeAdopted := r.creation.journal.Keep || r.IfExists == ownership.IfExistsAdopt
	return kube.IsRejection(refusal) && !apierrors.IsConflict(refusal) && !isDeniedByRole(refusal) &&
		!object.IsBuiltInGroup(t.id.Group) && !mayBeAdopted && r.isFromFailedCreate(t)
}
