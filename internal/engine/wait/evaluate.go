package wait

import (
	"context"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// HasTTL reports whether the object is a Job that the TTL controller deletes after it has finished.
func HasTTL(u *unstructured.Unstructured) bool {
	return u.GroupVersionKind().GroupKind() == object.Job &&
		object.Field(u.Object, "spec", "ttlSecondsAfterFinished") != nil
}

func (w Waiter) evaluate(ctx context.Context, t *Target) readiness.Result {
	switch {
	case !t.CheckReadiness && len(t.Rules) == 0:
		return readiness.Done
	case t.Live != nil:
		return t.excuseStaleFailure(w.applyRules(ctx, t, t.judged()))
	case t.MayAppear:
		return readiness.Waiting("it does not exist yet")
	case t.Declared != nil && HasTTL(t.Declared):
		return w.evaluateDeletedJob(ctx, t)
	default:
		return readiness.Result{State: readiness.Failed, Reason: "it was deleted"}
	}
}

func (w Waiter) applyRules(ctx context.Context, t *Target, live *unstructured.Unstructured) readiness.Result {
	if t.CheckReadiness {
		verdict := readiness.Evaluate(live)
		isExcused := verdict.State == readiness.Pending && w.waitsForFirstConsumer(ctx, live)
		if verdict.State != readiness.Ready && !isExcused {
			return verdict
		}
	}
	for _, rule := range t.Rules {
		if verdict := rule(live); verdict.State != readiness.Ready {
			return verdict
		}
	}
	return readiness.Done
}

// excuseStaleFailure makes a failure pending if the object already had it when the wait began.
func (t *Target) excuseStaleFailure(verdict readiness.Result) readiness.Result {
	if isStale := t.trackFailure(); isStale && verdict.State == readiness.Failed {
		return readiness.StillFailing(verdict.Reason)
	}
	return verdict
}

// trackFailure reports whether the live object has had the same recoverable failure each time that it was seen.
// Comparing states instead of timestamps needs no agreement between this machine's clock and the cluster's.
func (t *Target) trackFailure() (isStale bool) {
	if t.Live == nil {
		return false
	}
	failure := readiness.RecoverableFailure(t.Live)
	if t.staleFailure == nil {
		t.staleFailure = &failure
	} else if *t.staleFailure != failure {
		t.staleFailure = new("")
	}
	return *t.staleFailure != ""
}

// grace returns how much longer to wait for a target that is degraded but usable, or zero if it is not usable.
func (t *Target) grace() time.Duration {
	live := t.judged()
	isUnmet := func(rule readiness.Rule) bool { return rule(live).State != readiness.Ready }
	if !t.CheckReadiness || live == nil || slices.ContainsFunc(t.Rules, isUnmet) {
		return 0
	}
	return readiness.Grace(live)
}

// judged returns the live object as the rules are to see it. Any change of a Deployment's annotations raises its
// generation, as each heartbeat of a create does. Its status is still current if it describes the same spec.
func (t *Target) judged() *unstructured.Unstructured {
	if t.Live == nil || t.Live.GroupVersionKind().GroupKind() != object.Deployment {
		return t.Live
	}
	first := t.firstWithSpec
	isNew := first == nil || first.GetUID() != t.Live.GetUID()
	if isNew || !reflect.DeepEqual(first.Object["spec"], t.Live.Object["spec"]) {
		t.firstWithSpec = t.Live
		return t.Live
	}
	live := t.Live.DeepCopy()
	live.SetGeneration(max(first.GetGeneration(), object.Int64(live.Object, "status", "observedGeneration")))
	return live
}

// evaluateDeletedJob counts a Job that the TTL controller has deleted as successful only if its success
// was seen, or can still be read from the watch history.
func (w Waiter) evaluateDeletedJob(ctx context.Context, t *Target) readiness.Result {
	if t.Completed {
		return readiness.Done
	}
	final := w.client.FinalState(ctx, t.Ref, t.AppliedVersion)
	if final == nil {
		return readiness.Result{
			State: readiness.Failed,
			Reason: "it was deleted before its result could be seen. " +
				"Raise its ttlSecondsAfterFinished, or allow watch on Jobs",
		}
	}
	verdict := w.applyRules(ctx, t, final)
	if verdict.State == readiness.Pending {
		return readiness.Result{State: readiness.Failed, Reason: "it was deleted, and " + verdict.Reason}
	}
	t.Live = final
	return verdict
}

var storageClassKind = schema.GroupVersionKind{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}

// waitsForFirstConsumer reports whether the object is a PVC that binds only when a pod uses it. It also reports true if
// reading the StorageClass is forbidden, because the pod may be created only after this wait ends.
func (w Waiter) waitsForFirstConsumer(ctx context.Context, live *unstructured.Unstructured) bool {
	if live.GroupVersionKind().GroupKind() != object.PVC {
		return false
	}
	name := object.String(live.Object, "spec", "storageClassName")
	if name == "" || object.String(live.Object, "spec", "volumeName") != "" {
		return false
	}
	classes, err := w.client.Resolve(ctx, storageClassKind)
	if err != nil {
		return false
	}
	class, err := w.client.Get(ctx, classes.At("", name))
	return apierrors.IsForbidden(err) || (class != nil && class.Object["volumeBindingMode"] == "WaitForFirstConsumer")
}
