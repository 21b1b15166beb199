package engine

import (
	"context"
	"errors"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

func (r *run) waiter() wait.Waiter { return wait.New(r.client, &r.redactor) }

func (r *run) waitTarget(t *task) *wait.Target {
	target := &wait.Target{Object: t.subject(), Ref: t.ref}
	if t.live != nil && ownership.OwnerOf(t.live) == r.inventory.Owner {
		target.Selector = r.ownerSelector()
	}
	return target
}

// waitUntilReady returns when every declared object is ready and meets its expectations.
func (r *run) waitUntilReady(ctx context.Context) error {
	targets := make([]*wait.Target, len(r.tasks))
	for i, t := range r.tasks {
		record, _ := r.record(t.id)
		isUsed := t.mode() == inventory.Used
		target := r.waitTarget(t)
		target.CheckReadiness = r.Wait && !isUsed
		target.Rules = t.expectations
		target.MayAppear = isUsed
		target.OnPending = r.pruneIfBlocked
		target.Completed = record.Expires
		target.AppliedVersion = record.ResourceVersion
		targets[i] = target
	}
	err := r.waiter().UntilReady(ctx, targets)
	copyLive(r.tasks, targets)
	for _, target := range targets {
		if target.Degraded != "" {
			r.warn(degradedSummary, target.ID.String()+": "+target.Degraded)
		}
	}
	return err
}

const degradedSummary = "The apply went on although objects are not fully ready"

// waitUntilGone returns when the tasks' live objects are gone. If something has created an object again under the same
// name, the task's live field holds the new object.
func (r *run) waitUntilGone(ctx context.Context, tasks []*task) error {
	targets := make([]*wait.Target, len(tasks))
	for i, t := range tasks {
		targets[i] = r.waitTarget(t)
	}
	defer copyLive(tasks, targets)
	return r.waiter().UntilGone(ctx, targets)
}

func copyLive(tasks []*task, targets []*wait.Target) {
	for i, t := range tasks {
		t.live = targets[i].Live
	}
}

// waitUntilServed waits until the cluster serves the tasks' kinds. Any CRD or workload that this apply has written may
// install a kind, so the wait ends only wait.DependencyTimeout after those CRDs and workloads are ready.
func (r *run) waitUntilServed(ctx context.Context, tasks []*task) error {
	var installers []*wait.Target
	for _, t := range r.tasks {
		if t.live != nil && (t.id.GroupKind() == object.CRD || t.stage() == stage.Workloads) {
			installers = append(installers, r.waitTarget(t))
		}
	}
	starting, cancel := r.waiter().WhileStarting(ctx, installers)
	defer cancel()
	err := parallel.Each(parallel.GroupBy(tasks, (*task).kind), func(tasks []*task) error {
		kind := tasks[0].kind()
		err := kube.Retry(starting, whileNotServed, func() error {
			_, err := r.client.Resolve(starting, kind)
			return err
		})
		if kube.IsNotServed(err) {
			err = explain.NotServed(ctx, r.client, kind)
		}
		if err != nil {
			return r.objectError(tasks[0], err)
		}
		return nil
	})
	cause, installerFailed := errors.AsType[*explain.ObjectError](context.Cause(starting))
	if installerFailed && err != nil {
		return errors.Join(err, cause)
	}
	return err
}

func whileNotServed(err error) time.Duration {
	if kube.IsNotServed(err) {
		return kube.UntilDeadline
	}
	return 0
}
