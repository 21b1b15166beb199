package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// Grace is how long we wait for something that nothing here promises to bring, such as a kind or
// a namespace. Another resource or a controller may be about to; or else it is a typo.
const Grace = 30 * time.Second

// awaitKinds waits until the cluster serves the kinds of the tasks.
func (r *run) awaitKinds(ctx context.Context, tasks []*task) error {
	patient, giveUp := r.whileKindsMayCome(ctx)
	defer giveUp()
	err := parallel.Each(parallel.GroupBy(tasks, (*task).kind), func(tasks []*task) error {
		err := kube.Retry(patient, whileNotServed, func() error {
			_, err := r.client.Resolve(patient, tasks[0].kind())
			return err
		})
		if kube.IsNotServed(err) {
			err = r.notServed(ctx, tasks[0])
		}
		if err != nil {
			return r.failure(tasks[0], err)
		}
		return nil
	})
	if cause, failed := errors.AsType[*objectError](context.Cause(patient)); failed && err != nil {
		return errors.Join(err, cause)
	}
	return err
}

// whileKindsMayCome returns a context that ends a grace period after the declaration's CRDs and workloads
// are ready, as any of them may bring a kind. If one fails, it ends at once, with that as its cause.
func (r *run) whileKindsMayCome(ctx context.Context) (context.Context, context.CancelFunc) {
	var bringers []*task
	for _, t := range r.tasks {
		if t.live != nil && (t.id.GroupKind() == object.CRD || stageOf(t.id.GroupKind()) == stageWorkloads) {
			bringers = append(bringers, &task{item: t.item, ref: t.ref, live: t.live})
		}
	}
	patient, giveUp := context.WithCancelCause(ctx)
	go func() {
		err := r.watch(patient, bringers, func(_ context.Context, t *task) (bool, error) {
			if t.live == nil {
				return true, nil
			}
			verdict := readiness.Of(t.live)
			if verdict.State == readiness.Failed {
				return false, r.failure(t, errors.New(r.hide(t, verdict.Reason)))
			}
			return verdict.State == readiness.Ready, nil
		})
		if err == nil {
			time.AfterFunc(Grace, func() { giveUp(nil) })
		} else if _, failed := errors.AsType[*objectError](err); failed {
			giveUp(err)
		}
	}()
	return patient, func() { giveUp(nil) }
}

func whileNotServed(err error) time.Duration {
	if kube.IsNotServed(err) {
		return kube.UntilDeadline
	}
	return 0
}

// notServed says that a task's kind is missing, and what the cluster has instead.
func (r *run) notServed(ctx context.Context, t *task) error {
	ctx, cancel := kube.Afterwards(ctx, 5*time.Second)
	defer cancel()
	missing := &kube.NotServedError{Kind: t.kind()}
	kind := t.id.GroupKind()
	if object.IsBuiltInGroup(kind.Group) {
		kind.Group = "" // Kinds have moved between groups, as Ingress did.
	}
	if served, err := r.client.Find(ctx, kind); err == nil {
		return fmt.Errorf("%w, but has %s in %s", missing, served.Kind, served.GroupVersion())
	}
	if object.IsBuiltInGroup(t.id.Group) {
		return missing
	}
	return fmt.Errorf("%w. Check the spelling; if another resource installs its CRD, add depends_on", missing)
}
