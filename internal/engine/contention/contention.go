// Package contention decides whether an object that is to be pruned is in the way of a declared object. Such an object
// is pruned early. All others stay until the declared objects are ready, because the old pods may still need them.
package contention

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// KnownBlockers returns the old objects that would keep the declared objects from becoming ready, as far as their
// specs show. The claims are the ContestedClaims. All objects are live.
func KnownBlockers(declared, old, claims []*unstructured.Unstructured) []*unstructured.Unstructured {
	wanted := wantedBy(declared, claims)
	for _, u := range old {
		if u.GroupVersionKind().GroupKind() == object.PVC && wanted.HasAny(heldBy(u)...) {
			wanted.Insert(claimOf(u.GetNamespace(), u.GetName())) // A PVC is deleted only after its pods.
		}
	}
	return slices.DeleteFunc(slices.Clone(old), func(u *unstructured.Unstructured) bool {
		if u.GroupVersionKind().GroupKind() == networkPolicy {
			return !isolates(u, declared)
		}
		return !isRestriction(u) && !wanted.HasAny(heldBy(u)...)
	})
}

var (
	resourceQuota = schema.GroupKind{Kind: "ResourceQuota"}
	limitRange    = schema.GroupKind{Kind: "LimitRange"}
)

// isRestriction is true for the kinds that can reject new pods.
func isRestriction(u *unstructured.Unstructured) bool {
	kind := u.GroupVersionKind().GroupKind()
	return stage.Of(kind) == stage.Admission || kind == resourceQuota || kind == limitRange
}

const overQuota = "exceeded quota"

// conflictPhrase matches how admission webhooks and controllers say that something is taken.
var conflictPhrase = regexp.MustCompile(`(?i)already|conflict|duplicate|in use|by another|overlap|no available IP`)

// IsAllocated reports whether the server rejected a Service because its node port or cluster IP is taken.
func IsAllocated(rejection error) bool {
	return len(ssa.InvalidFields(rejection)) > 0 && strings.Contains(rejection.Error(), "already allocated")
}

// CausesOf returns the old objects that are why the server rejected a declared one.
func CausesOf(
	rejection error, declared *unstructured.Unstructured, old []*unstructured.Unstructured,
) (causes []*unstructured.Unstructured) {
	if !kube.IsRejection(rejection) {
		return nil
	}
	for _, u := range old {
		isQuota := u.GroupVersionKind().GroupKind() == resourceQuota && u.GetNamespace() == declared.GetNamespace()
		if isQuota && strings.Contains(rejection.Error(), overQuota+": "+u.GetName()+",") {
			return []*unstructured.Unstructured{u} // Without it, the objects that fill it are not in the way.
		}
		if isRival(u, declared, rejection) {
			causes = append(causes, u)
		}
	}
	return causes
}

func isRival(old, declared *unstructured.Unstructured, rejection error) bool {
	if !isSameKind(old, declared) {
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

// MayCompete reports whether Blocks can be true for two objects.
func MayCompete(old, declared *unstructured.Unstructured) bool {
	bothRunPods := podSpec(old) != nil && podSpec(declared) != nil
	return old.GetNamespace() == declared.GetNamespace() && (bothRunPods || isSameKind(old, declared))
}

// Symptoms are what the cluster says about an object that is not ready.
type Symptoms struct {
	// Report has the object's own status and events.
	Report string
	Pods   []*unstructured.Unstructured
}

// Blocks reports whether an old object has what a declared object is waiting for. A mistake in the declared object must
// not take down the old pods, so the specs must bear the symptoms out.
func Blocks(old, declared *unstructured.Unstructured, symptoms Symptoms) bool {
	if !MayCompete(old, declared) {
		return false
	}
	report := symptoms.Report
	if podSpec(declared) == nil {
		return conflictPhrase.MatchString(report) && !strings.Contains(report, "the object has been modified")
	}
	verdicts := schedulerVerdicts(symptoms.Pods)
	isRepelled := strings.Contains(verdicts, "anti-affinity rules") && (repels(declared, old) || repels(old, declared))
	lacksRoom := strings.Contains(verdicts, "Insufficient ") || strings.Contains(verdicts, "Too many pods")
	wantsItsPlace := strings.Contains(report, overQuota) || (lacksRoom && wantSameNodes(declared, old))
	return isRepelled || (wantsItsPlace && fitsInPlaceOf(declared, old))
}

func isSameKind(a, b *unstructured.Unstructured) bool {
	return a.GroupVersionKind().GroupKind() == b.GroupVersionKind().GroupKind()
}
