package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

const (
	// checkupInterval is how often a wait looks beyond the objects, at their pods.
	checkupInterval = 5 * time.Second
	maxCheckups     = 10
)

// waiter holds the latest verdict on each object that is not ready.
type waiter struct {
	*run
	mutex   sync.Mutex
	unready map[*task]unready
}

type unready struct {
	readiness.Verdict
	live *unstructured.Unstructured
}

var errHopeless = errors.New("an object has failed")

// wait returns when every object is ready and meets its expectations, or with the reasons why not.
func (r *run) wait(ctx context.Context, tasks []*task) error {
	w := &waiter{run: r, unready: map[*task]unready{}}
	// The replies to our writes settle most objects without a request.
	pending := filter(tasks, func(t *task) bool { done, _ := w.check(ctx, t); return !done })
	if len(pending) == 0 {
		return nil
	}

	watchCtx, stop := context.WithCancelCause(ctx)
	var checkups sync.WaitGroup
	checkups.Go(func() { w.checkUp(watchCtx, pending, stop) })
	err := r.watch(watchCtx, pending, w.check)
	stop(nil)
	checkups.Wait()

	var headline string
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errHopeless):
		headline = "gave up waiting, as this will not heal:"
		pending = filter(pending, func(t *task) bool { return w.unready[t].State == readiness.Failed })
	case ctx.Err() != nil:
		headline = stopReason(ctx) + " waiting for:"
		pending = filter(pending, func(t *task) bool { _, ok := w.unready[t]; return ok })
	default:
		return err
	}
	return &waitError{errors.New(headline + r.explainAll(ctx, pending, func(ctx context.Context, t *task) []string {
		return append([]string{w.unready[t].Reason}, r.explainWorkload(ctx, t)...)
	}))}
}

func (w *waiter) check(ctx context.Context, t *task) (done bool, err error) {
	verdict := w.judge(ctx, t)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if verdict.State == readiness.Ready {
		delete(w.unready, t)
		return true, nil
	}
	if w.unready[t].State != readiness.Failed || verdict.State == readiness.Failed {
		w.unready[t] = unready{verdict, t.live}
	}
	if verdict.State == readiness.Failed {
		return false, errHopeless
	}
	return false, nil
}

func (r *run) judge(ctx context.Context, t *task) readiness.Verdict {
	rules := t.expectations
	if r.Wait && r.modeOf(t) != Used {
		rules = append([]readiness.Rule{func(u *unstructured.Unstructured) readiness.Verdict { return r.readinessOf(ctx, u) }}, rules...)
	}
	switch {
	case len(rules) == 0:
	case t.live == nil && r.modeOf(t) == Used:
		return readiness.Verdict{Reason: "it does not exist yet"}
	case t.live == nil && expires(t.declared):
		return r.judgeExpired(ctx, t, rules)
	case t.live == nil:
		return readiness.Verdict{State: readiness.Failed, Reason: "it was deleted"}
	default:
		return judgeBy(rules, t.live)
	}
	return readiness.Done
}

func judgeBy(rules []readiness.Rule, live *unstructured.Unstructured) readiness.Verdict {
	for _, rule := range rules {
		if verdict := rule(live); verdict.State != readiness.Ready {
			return verdict
		}
	}
	return readiness.Done
}

func (r *run) readinessOf(ctx context.Context, u *unstructured.Unstructured) readiness.Verdict {
	verdict := readiness.Of(u)
	if verdict.State == readiness.Pending && u.GroupVersionKind().GroupKind() == object.Claim && r.awaitsConsumer(ctx, u) {
		return readiness.Verdict{State: readiness.Ready}
	}
	return verdict
}

var storageClassKind = schema.GroupVersionKind{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}

// awaitsConsumer reports whether a claim binds only when a pod uses it. If we may not read its
// class, we assume so rather than risk waiting for a pod that depends on us.
func (r *run) awaitsConsumer(ctx context.Context, claim *unstructured.Unstructured) bool {
	name := object.Text(claim.Object, "spec", "storageClassName")
	if name == "" || object.Text(claim.Object, "spec", "volumeName") != "" {
		return false
	}
	resource, err := r.client.Resolve(ctx, storageClassKind)
	if err != nil {
		return false
	}
	class, err := r.client.Get(ctx, resource.At("", name))
	return apierrors.IsForbidden(err) || (class != nil && class.Object["volumeBindingMode"] == "WaitForFirstConsumer")
}

// checkUp logs progress, and ends the wait for a workload whose pods can never start: the
// workload's own status does not show that.
func (w *waiter) checkUp(ctx context.Context, tasks []*task, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkupInterval):
		}
		checked := 0
		for _, t := range tasks {
			w.mutex.Lock()
			state, pending := w.unready[t]
			w.mutex.Unlock()
			if !pending || state.live == nil || checked == maxCheckups {
				continue
			}
			checked++
			slog.InfoContext(ctx, "waiting", "object", t.id.String())
			for _, pod := range w.podsOf(ctx, state.live) {
				if readiness.Hopeless(pod, state.live) {
					w.mutex.Lock()
					state.State = readiness.Failed
					w.unready[t] = state
					w.mutex.Unlock()
					stop(errHopeless)
					return
				}
			}
		}
	}
}
