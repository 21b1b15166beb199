// Package wait watches objects until they are ready or gone. If a wait fails, its error says for each
// object what the cluster knows about the cause.
package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// DependencyTimeout is how long to wait for a missing dependency that was not declared, such as a kind or a namespace.
// Another resource or a controller may be about to create it. If not, its name is probably a typo.
const DependencyTimeout = 30 * time.Second

// Waiter waits for objects on one cluster.
type Waiter struct {
	client   *kube.Client
	redactor *explain.Redactor
}

// New returns a Waiter that hides values in its errors as the redactor does.
func New(client *kube.Client, redactor *explain.Redactor) Waiter {
	return Waiter{client: client, redactor: redactor}
}

// Target is one object to wait for. A wait keeps its Live field current.
type Target struct {
	explain.Object
	Ref kube.Ref
	// Selector, if set, is a label selector that matches the object. It lets targets share one watch.
	Selector string

	// CheckReadiness waits for the kind's usual readiness, in addition to Rules.
	CheckReadiness bool
	Rules          []readiness.Rule
	// MayAppear is true if someone else creates the object. Otherwise a missing object fails the wait.
	MayAppear bool
	// OnPending, if set, is called every few seconds while the object is not ready, with the reason.
	OnPending func(ctx context.Context, live *unstructured.Unstructured, reason string)
	// Degraded is set by a wait that went on without the object's full readiness. It says what is missing.
	Degraded string

	// Completed is true for a Job with a TTL that is already known to have completed.
	Completed bool
	// AppliedVersion is the resourceVersion from which to replay the history of a Job that has been deleted.
	AppliedVersion string

	// staleFailure is the recoverable failure that the object had when the wait first saw it. It is nil until then.
	staleFailure *string
	// firstWithSpec is the earliest state of a Deployment that the wait has seen with the current spec.
	firstWithSpec *unstructured.Unstructured
}

func targetsFor(refs []kube.Ref, rules []readiness.Rule) []*Target {
	targets := make([]*Target, len(refs))
	for i, ref := range refs {
		targets[i] = &Target{
			Object:    explain.Object{ID: ref.ID(), Sensitive: ref.GroupKind() == object.Secret},
			Ref:       ref,
			Rules:     rules,
			MayAppear: true,
		}
	}
	return targets
}

// Await returns the objects once each exists and satisfies the rules. There must be at least one rule.
func (w Waiter) Await(ctx context.Context, refs []kube.Ref, rules ...readiness.Rule) (
	[]*unstructured.Unstructured, error,
) {
	targets := targetsFor(refs, rules)
	err := w.UntilReady(ctx, targets)
	live := make([]*unstructured.Unstructured, len(targets))
	for i, t := range targets {
		live[i] = t.Live
	}
	return live, err
}

// AwaitGone returns once the objects that exist now are gone.
func (w Waiter) AwaitGone(ctx context.Context, refs []kube.Ref) error {
	targets, err := w.existing(ctx, refs)
	if err != nil {
		return err
	}
	return w.UntilGone(ctx, targets)
}

// Explain returns indented lines on why the existing objects are not ready. It works even if the context has ended.
func (w Waiter) Explain(ctx context.Context, refs []kube.Ref) string {
	brief, cancel := kube.CleanupContext(ctx, 5*time.Second)
	defer cancel()
	targets, _ := w.existing(brief, refs)
	unready := slices.DeleteFunc(
		targets,
		func(t *Target) bool { return readiness.Evaluate(t.Live).State == readiness.Ready },
	)
	return w.describe(ctx, unready, func(ctx context.Context, t *Target) []string {
		return append([]string{readiness.Evaluate(t.Live).Reason}, explain.NotReady(ctx, w.client, t.Live)...)
	})
}

func (w Waiter) existing(ctx context.Context, refs []kube.Ref) ([]*Target, error) {
	targets := targetsFor(refs, nil)
	err := parallel.Each(targets, func(t *Target) (err error) {
		t.Live, err = w.client.Get(ctx, t.Ref)
		if err != nil {
			return w.redactor.Error(t.Object, err)
		}
		return nil
	})
	return slices.DeleteFunc(targets, func(t *Target) bool { return t.Live == nil }), err
}

// UntilGone returns once each target's live object is gone. It never removes a finalizer: if time runs
// out, the error names the finalizers.
func (w Waiter) UntilGone(ctx context.Context, targets []*Target) error {
	uids := make(map[*Target]types.UID, len(targets))
	for _, t := range targets {
		uids[t] = t.Live.GetUID()
	}
	isGone := func(t *Target) bool { return t.Live == nil || t.Live.GetUID() != uids[t] }
	err := w.watch(ctx, targets, func(_ context.Context, t *Target) (bool, error) { return isGone(t), nil })
	if err == nil || ctx.Err() == nil {
		return err
	}
	blocked := slices.DeleteFunc(slices.Clone(targets), isGone)
	if len(blocked) == 0 {
		return nil
	}
	details := w.describe(ctx, blocked, func(ctx context.Context, t *Target) []string {
		return explain.NotGone(ctx, w.client, t.Live)
	})
	return explain.Final(errors.New(explain.StopReason(ctx) + " waiting for deletion:" + details))
}

// WhileStarting returns a context that ends DependencyTimeout after the targets are ready. If a target
// fails, the context ends at once, and its cause is an *explain.ObjectError.
func (w Waiter) WhileStarting(ctx context.Context, targets []*Target) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	for _, t := range targets {
		t.trackFailure()
	}
	isReady := func(_ context.Context, t *Target) (bool, error) {
		if t.Live == nil {
			return true, nil
		}
		verdict := t.excuseStaleFailure(readiness.Evaluate(t.Live))
		if verdict.State == readiness.Failed {
			return false, w.redactor.Error(t.Object, errors.New(w.redactor.Hide(t.Object, verdict.Reason)))
		}
		return verdict.State == readiness.Ready, nil
	}
	go func() {
		err := w.watch(ctx, targets, isReady)
		if err == nil {
			time.AfterFunc(DependencyTimeout, func() { cancel(nil) })
		} else if _, failed := errors.AsType[*explain.ObjectError](err); failed {
			cancel(err)
		}
	}()
	return ctx, func() { cancel(nil) }
}

// watch keeps the targets' live objects current until isDone returns true for each of them.
func (w Waiter) watch(
	ctx context.Context, targets []*Target, isDone func(context.Context, *Target) (bool, error),
) error {
	byRef := make(map[kube.Ref]*Target, len(targets))
	watched := make([]kube.Target, len(targets))
	for i, t := range targets {
		byRef[t.Ref] = t
		watched[i] = kube.Target{Ref: t.Ref, Selector: t.Selector}
	}
	onEvent := func(ctx context.Context, ref kube.Ref, live *unstructured.Unstructured) (bool, error) {
		byRef[ref].Live = live
		return isDone(ctx, byRef[ref])
	}
	return w.client.WaitUntil(ctx, watched, onEvent)
}

// maxDescribed is how many objects an error explains. The others are only named.
const maxDescribed = 5

func (w Waiter) describe(ctx context.Context, targets []*Target, why func(context.Context, *Target) []string) string {
	timeout := 15 * time.Second
	if errors.Is(ctx.Err(), context.Canceled) { // The user has pressed Ctrl-C, and is waiting.
		timeout = time.Second
	}
	ctx, cancel := kube.CleanupContext(ctx, timeout)
	defer cancel()
	var text strings.Builder
	var others []object.ID
	for i, t := range targets {
		if i >= maxDescribed {
			others = append(others, t.ID)
			continue
		}
		lines := strings.Join(why(ctx, t), "\n    ")
		fmt.Fprintf(&text, "\n  %s: %s", t.ID, w.redactor.Hide(t.Object, lines))
	}
	if len(others) > 0 {
		fmt.Fprintf(&text, "\n  and for %s", object.JoinIDs(others))
	}
	return text.String()
}
