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

var errFailed = errors.New("an object has failed")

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
}

// UntilReady returns when every target satisfies its rules. It returns early if a target has failed permanently.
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
	var podChecks sync.WaitGroup
	podChecks.Go(func() { r.checkPodsUntilDone(watchCtx, pending, stop) })
	err := w.watch(watchCtx, pending, r.observe)
	stop(nil)
	podChecks.Wait()

	switch {
	case err == nil:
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
	if r.unready[t].State != readiness.Failed || verdict.State == readiness.Failed {
		r.unready[t] = observation{verdict, t.Live}
	}
	if verdict.State == readiness.Failed {
		return false, errFailed
	}
	return false, nil
}

// checkPodsUntilDone logs progress, and stops the wait if a workload's pods can never start. The
// workload's own status does not show that.
func (r *readyWait) checkPodsUntilDone(ctx context.Context, targets []*Target, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(podCheckInterval):
		}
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
	}
	return false
}
