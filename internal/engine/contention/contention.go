// Package contention decides whether an object that is to be pruned is in the way of a declared object. Such an object
// is pruned early. All others stay until the declared objects are ready, because the old pods may still need them.
package contention

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Foreseen returns the old objects that would keep the declared objects from becoming ready, as far as their specs
// show. All objects are live.
func Foreseen(declared, old []*unstructured.Unstructured) []*unstructured.Unstructured {
	wanted := wantedBy(declared)
	for _, u := range old {
		if u.GroupVersionKind().GroupKind() == object.PVC && wanted.HasAny(heldBy(u)...) {
			wanted.Insert(claimOf(u.GetNamespace(), u.GetName())) // A PVC is deleted only after its pods.
		}
	}
	return slices.DeleteFunc(slices.Clone(old), func(u *unstructured.Unstructured) bool {
		return !isRestriction(u) && !wanted.HasAny(heldBy(u)...)
	})
}

// isRestriction is true for the kinds that can reject or cut off new pods.
func isRestriction(u *unstructured.Unstructured) bool {
	kind := u.GroupVersionKind().GroupKind()
	return stage.Of(kind) == stage.Admission ||
		slices.Contains([]string{"LimitRange", "NetworkPolicy.networking.k8s.io", "ResourceQuota"}, kind.String())
}

const overQuota = "exceeded quota"

// conflictPhrase matches how admission webhooks and controllers say that something is taken.
var conflictPhrase = regexp.MustCompile(`(?i)already|conflict|duplicate|in use|by another|overlap|no available IP`)

// IsAllocated reports whether the server rejected a Service because its node port or cluster IP is taken.
func IsAllocated(rejection error) bool {
	return len(ssa.InvalidFields(rejection)) > 0 && strings.Contains(rejection.Error(), "already allocated")
}

// CausedRejection reports whether an old object is why the server rejected a declared one.
func CausedRejection(old, declared *unstructured.Unstructured, rejection error) bool {
	if !kube.IsRejection(rejection) || !isSameKind(old, declared) {
		return false
	}
	message := rejection.Error()
	switch {
	case IsAllocated(rejection):
		return slices.ContainsFunc(serviceAllocations(declared), func(a allocation) bool {
			return slices.Contains(serviceAllocations(old), a)
		})
	case strings.Contains(message, overQuota):
		return old.GetNamespace() == declared.GetNamespace()
	case len(ssa.InvalidFields(rejection)) > 0: // Validation looks at no other object.
		return false
	default: // An Ingress has the same host, or a PriorityClass is the default.
		return conflictPhrase.MatchString(message) && mentions(message, old.GetName())
	}
}

func mentions(message, name string) bool {
	return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(name) + `\.?($|[^\w.-])`).MatchString(message)
}

// MayCompete reports whether Starves can be true for two objects.
func MayCompete(old, declared *unstructured.Unstructured) bool {
	bothRunPods := podSpec(old) != nil && podSpec(declared) != nil
	return old.GetNamespace() == declared.GetNamespace() && (bothRunPods || isSameKind(old, declared))
}

// Starves reports whether an old object has what a declared object is waiting for. The report is what the cluster
// says about the declared object: its status, its pods' problems and their events.
func Starves(old, declared *unstructured.Unstructured, report string) bool {
	switch {
	case !MayCompete(old, declared):
		return false
	case podSpec(declared) == nil:
		return conflictPhrase.MatchString(report) && !strings.Contains(report, "the object has been modified")
	case strings.Contains(report, "pod anti-affinity rules") || strings.Contains(report, "Too many pods"):
		return true
	case strings.Contains(report, "Insufficient ") || strings.Contains(report, overQuota):
		// A larger pod may not fit even then, and a typo in its requests must not take down the old pods.
		return fitsInPlaceOf(declared, old)
	default:
		return false
	}
}

func isSameKind(a, b *unstructured.Unstructured) bool {
	return a.GroupVersionKind().GroupKind() == b.GroupVersionKind().GroupKind()
}
