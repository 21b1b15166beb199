package wait

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

const (
	// podCheckInterval is how often a wait looks at the pods of the workloads that are not ready.
	podCheckInterval = 5 * time.Second
	maxPodChecks     = 10
)

var (
	errFailed    = errors.New("an object has failed")
	errGraceOver = errors.New("only degraded objects are left")
)

// readyWait is one call of UntilReady.
type readyWait struct {
	Waiter
	mutex sync.Mutex
	// unready holds the latest observation of each target that is not ready.
	unready map[*Target]observation
}

type observation struct {
	readiness.Result
	live *unstructured.Unstructured
	// grace is not zero if the object is degraded but usable. The wait then stops needing it at graceEnd.
	grace    time.Duration
	graceEnd time.Time
}

// UntilReady returns when every target satisfies its rules. It returns early if a target has failed permanently.
// A target that stays degraded but usable holds up the wait only for its readiness.Grace.
func (w Waiter) UntilReady(ctx context.Context, targets []*Target) error {
	r := &readyWait{Waiter: w, unready: map[*Target]observation{}}
	// The response to an apply shows that most objects are ready, so they need no watch.
	pending := slices.DeleteFunc(slices.Clone(targets), func(t *Target) bool {
		ready, _ := r.observe(ctx, t)
		return ready
	})
	if len(pending) == 0 {
		return nil
	}
	watchCtx, stop := context.WithCancelCause(ctx)
	var checks sync.WaitGroup
	checks.Go(func() { r.checkPodsUntilDone(watchCtx, pending, stop) })
	checks.Go(func() { r.stopAfterGrace(watchCtx, stop) })
	err := w.watch(watchCtx, pending, r.observe)
	stop(nil)
	checks.Wait()

	switch {
	case err == nil:
		return nil
	case errors.Is(err, errGraceOver):
		for t, latest := range r.unready {
			t.Degraded = r.redactor.Hide(t.Object, latest.Reason)
		}
		return nil
	case errors.Is(err, errFailed):
		failed := slices.DeleteFunc(pending, func(t *Target) bool { return r.unready[t].State != readiness.Failed })
		return r.failure(ctx, "gave up waiting, because these objects will not recover without a change:", failed)
	case ctx.Err() != nil:
		unready := slices.DeleteFunc(pending, func(t *Target) bool {
			_, isUnready := r.unready[t]
			return !isUnready
		})
		return r.failure(ctx, explain.StopReason(ctx)+" waiting for:", unready)
	default:
		return err
	}
}

func (r *readyWait) failure(ctx context.Context, headline string, targets []*Target) error {
	details := r.describe(ctx, targets, func(ctx context.Context, t *Target) []string {
		return append([]string{r.unready[t].Reason}, explain.NotReady(ctx, r.client, t.Live)...)
	})
	return explain.Final(errors.New(headline + details))
}

func (r *readyWait) observe(ctx context.Context, t *Target) (ready bool, err error) {
	verdict := r.evaluate(ctx, t)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if verdict.State == readiness.Ready {
		delete(r.unready, t)
		return true, nil
	}
	previous := r.unready[t]
	latest := observation{Result: verdict, live: t.Live, grace: t.grace(), graceEnd: previous.graceEnd}
	if latest.grace != previous.grace {
		latest.graceEnd = endOfGrace(ctx, latest.grace)
	}
	if latest.grace > 0 {
		latest.State = readiness.Pending
	}
	if previous.State != readiness.Failed || latest.State == readiness.Failed {
		r.unready[t] = latest
	}
	if latest.State == readiness.Failed {
		return false, errFailed
	}
	return false, nil
}

// endOfGrace leaves half of the remaining time for what follows the wait, such as the prune and Helm's hooks.
func endOfGrace(ctx context.Context, grace time.Duration) time.Time {
	if deadline, ok := ctx.Deadline(); ok {
		grace = min(grace, time.Until(deadline)/2)
	}
	return time.Now().Add(grace)
}

// stopAfterGrace stops the wait once every target that is not ready has had its grace.
func (r *readyWait) stopAfterGrace(ctx context.Context, stop context.CancelCauseFunc) {
	for sleep(ctx, time.Second) {
		if r.isGraceOver() {
			stop(errGraceOver)
		}
	}
}

func (r *readyWait) isGraceOver() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, latest := range r.unready {
		if latest.grace == 0 || latest.State == readiness.Failed || time.Now().Before(latest.graceEnd) {
			return false
		}
	}
	return true
}

// sleep returns false if the context ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// checkPodsUntilDone logs progress, and stops the wait if a workload's pods can never start. The
// workload's own status does not show that.
func (r *readyWait) checkPodsUntilDone(ctx context.Context, targets []*Target, stop context.CancelCauseFunc) {
	for sleep(ctx, podCheckInterval) {
		if r.findFailedPod(ctx, targets) {
			stop(errFailed)
			return
		}
	}
}

func (r *readyWait) findFailedPod(ctx context.Context, targets []*Target) bool {
	checked := 0
	for _, t := range targets {
		r.mutex.Lock()
		latest := r.unready[t]
		r.mutex.Unlock()
		if latest.live == nil || checked == maxPodChecks {
			continue
		}
		checked++
		slog.InfoContext(ctx, "waiting", "object", t.ID.String())
		hasFailed := func(pod *unstructured.Unstructured) bool { return readiness.HasInvalidImage(pod, latest.live) }
		if slices.ContainsFunc(explain.Pods(ctx, r.client, latest.live), hasFailed) {
			latest.State = readiness.Failed
			r.mutex.Lock()
			r.unready[t] = latest
			r.mutex.Unlock()
			return true
		}
		if t.OnPending != nil {
			t.OnPending(ctx, latest.live, latest.Reason)
		}
	}
	return false
}
