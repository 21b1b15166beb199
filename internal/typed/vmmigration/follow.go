package vmmigration

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// conclude follows a migration if the action is to wait.
func (m mover) conclude(ctx context.Context, migration *unstructured.Unstructured) error {
	if !m.scope.Wait {
		return nil
	}
	return m.follow(ctx, migration)
}

// follow waits for a migration to end, and reports its progress.
func (m mover) follow(ctx context.Context, migration *unstructured.Unstructured) error {
	id := object.IDOf(migration)
	ref, err := m.scope.Ref(ctx, id)
	if err != nil {
		return err
	}
	p := &progress{mover: m}
	target := &wait.Target{
		Object:    explain.Object{ID: id, Live: migration},
		Ref:       ref,
		Rules:     []readiness.Rule{p.observe},
		OnPending: p.checkTargetPod,
	}
	if err := m.scope.Waiter(true).UntilReady(ctx, []*wait.Target{target}); err != nil {
		return p.explain(ctx, migration, err)
	}
	if err := p.awaitArrival(ctx); err != nil {
		return fmt.Errorf("%w\n\nThe migration has succeeded, but the VM may not answer yet", err)
	}
	return nil
}

// progress remembers what the user has been told about a migration.
type progress struct {
	mover
	mutex sync.Mutex
	step  string
	// hasEnded is true once the migration has failed.
	hasEnded bool
	// podProblem is why the target pod was last seen not to be ready. KubeVirt deletes the pod when it gives up.
	podProblem string
}

func (p *progress) observe(migration *unstructured.Unstructured) readiness.Result {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	status := decode(migration).Status
	switch status.Phase {
	case virtv1.MigrationSucceeded:
		return readiness.Done
	case virtv1.MigrationFailed:
		p.hasEnded = true
		return readiness.Result{State: readiness.Failed, Reason: "the migration failed"}
	case virtv1.MigrationPhaseUnset, virtv1.MigrationPending, virtv1.MigrationScheduling:
	default:
		p.podProblem = ""
	}
	return p.waiting(describeStep(status))
}

// waiting tells the user of a step once.
func (p *progress) waiting(step string) readiness.Result {
	if step != p.step {
		p.step = step
		p.scope.Progressf("Migration: %s", step)
	}
	return readiness.Waiting("%s", step)
}

func describeStep(status virtv1.VirtualMachineInstanceMigrationStatus) string {
	var step string
	switch status.Phase {
	case virtv1.MigrationPhaseUnset, virtv1.MigrationPending:
		step = "waiting for KubeVirt to start it"
	case virtv1.MigrationScheduling:
		step = "starting a pod on another node"
	case virtv1.MigrationRunning:
		step = "copying the guest's memory"
	default:
		step = "preparing the other node"
	}
	// Each condition is something that holds a migration up, such as migrationRejectedByResourceQuota.
	for _, c := range status.Conditions {
		if c.Status == corev1.ConditionTrue {
			step += "; " + strings.TrimSuffix(string(c.Type)+": "+c.Message, ": ")
		}
	}
	return step
}

// checkTargetPod reports a pod that does not start. The migration's own status says nothing about that.
func (p *progress) checkTargetPod(ctx context.Context, migration *unstructured.Unstructured, _ string) {
	if migration == nil || decode(migration).Status.Phase != virtv1.MigrationScheduling {
		return
	}
	selector := virtv1.MigrationJobLabel + "=" + string(migration.GetUID())
	pods, _ := p.scope.List(ctx, object.Pod, kube.ListOptions{Namespace: p.Namespace, LabelSelector: selector})
	if len(pods) == 0 || object.IsTerminating(pods[0]) {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	problem := readiness.PodNotReadyReason(pods[0])
	if readiness.Evaluate(pods[0]).State != readiness.Ready && problem != p.podProblem {
		p.podProblem = problem
		p.scope.Progressf("Migration: the pod is not ready: %s", problem)
	}
}

// explain adds the causes that are not on the migration to the error of the wait, and says where that leaves the VM.
func (p *progress) explain(ctx context.Context, migration *unstructured.Unstructured, err error) error {
	brief, cancel := typed.ExplainContext(ctx)
	defer cancel()
	if p.podProblem != "" {
		err = fmt.Errorf("%w\n  The pod for the other node was not ready: %s", err, p.podProblem)
	}
	if ctx.Err() != nil && !p.hasEnded {
		return fmt.Errorf("%w\n\nThe migration goes on. Run the action again to wait for it, "+
			"or delete %s to cancel it", err, object.IDOf(migration))
	}
	instance, readErr := p.readInstance(brief)
	if readErr != nil {
		return err
	}
	if instance == nil || !instance.IsRunning() {
		return fmt.Errorf("%w\n\nThe VM is no longer running", err)
	}
	state := instance.Status.MigrationState
	if state != nil && state.MigrationUID == migration.GetUID() && state.FailureReason != "" {
		err = fmt.Errorf("%w\n  %s", err, state.FailureReason)
	}
	return fmt.Errorf("%w\n\nThe VM runs on %s. Remove the cause, and run the action again",
		err, instance.Status.NodeName)
}
