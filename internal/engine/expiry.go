package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// expires reports whether the cluster deletes the object once it has done its work.
func expires(u *unstructured.Unstructured) bool {
	return u.GroupVersionKind().GroupKind() == object.Job && object.Field(u.Object, "spec", "ttlSecondsAfterFinished") != nil
}

// judgeExpired judges a Job that the cluster has deleted. It has succeeded only if that was, or can still be, seen.
func (r *run) judgeExpired(ctx context.Context, t *task, rules []readiness.Rule) readiness.Verdict {
	record, _ := r.recall(t.id)
	if record.Expires {
		return readiness.Done
	}
	final := r.client.FinalState(ctx, t.ref, record.ResourceVersion)
	if final == nil {
		return readiness.Verdict{
			State:  readiness.Failed,
			Reason: "it was deleted before its result could be seen. Raise its ttlSecondsAfterFinished, or allow watch on Jobs",
		}
	}
	verdict := judgeBy(rules, final)
	if verdict.State == readiness.Pending {
		return readiness.Verdict{State: readiness.Failed, Reason: "it was deleted, and " + verdict.Reason}
	}
	t.live = final
	return verdict
}

// noteExpiring records the Jobs whose disappearance is no drift. One that failed, or that a failed
// apply did not see through, must run again.
func (r *run) noteExpiring(succeeded bool) {
	for _, t := range filter(r.tasks, func(t *task) bool { return expires(t.declared) }) {
		if record, ok := r.inventory.Records[t.id]; ok && record.Mode == Owned {
			record.Expires = record.Expires || succeeded || (t.live != nil && len(readiness.Holding(t.live, "Complete")) > 0)
			r.remember(t.id, record)
		}
	}
}

// reviveIfAllIsGone makes expired Jobs run again when everything beside them is missing too:
// the cluster or the namespace is a new one.
func (r *run) reviveIfAllIsGone() {
	lasting := filter(r.tasks, func(t *task) bool { return !t.previous.Expires && t.previous.Mode == Owned })
	if len(lasting) == 0 || slices.ContainsFunc(lasting, func(t *task) bool { return t.live != nil }) {
		return
	}
	for _, t := range r.tasks {
		t.previous.Expires = false
		r.remember(t.id, *t.previous)
	}
}
