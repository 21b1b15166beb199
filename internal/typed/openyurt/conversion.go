package openyurt

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// OpenYurt 1.7 converts a node in an Edge pool to an edge worker, and reverts an edge worker that is in no pool. It
// cordons the node and runs a Job on it. If that succeeds, it sets or removes edgeWorkerLabel, updates
// conversionCondition, and uncordons the node. If the Job fails, it does nothing more until the Job is deleted.
const (
	conversionCondition = "YurtNodeConversionFailed"
	// conversionJobLabel names the node on its Job.
	conversionJobLabel = "openyurt.io/conversion-node"
	// leavingLabel names the pool that a node has left, until the node is reverted. It lets the next apply go on
	// with a wait that failed or was killed.
	leavingLabel = "kubewright.io/leaving-pool"
	// startGrace is how long a running controller may take to react to a node's new labels.
	startGrace = 3 * time.Second
)

// conditionOf returns the node's conversionCondition, or the zero value.
func conditionOf(node *unstructured.Unstructured) corev1.NodeCondition {
	for _, condition := range object.Maps(node.Object, "status", "conditions") {
		if condition["type"] == conversionCondition {
			return typed.FromFields[corev1.NodeCondition](condition)
		}
	}
	return corev1.NodeCondition{}
}

// isInProgress reports whether a node is being converted or reverted.
func isInProgress(node *unstructured.Unstructured) bool {
	reason := conditionOf(node).Reason
	return reason == "Converting" || reason == "Reverting"
}

func hasFailed(node *unstructured.Unstructured) bool {
	return conditionOf(node).Status == corev1.ConditionTrue
}

func isCordoned(node *unstructured.Unstructured) bool {
	return object.Field(node.Object, "spec", "unschedulable") == true
}

// conversion is one of the two directions in which OpenYurt changes a node.
type conversion struct {
	verb string
	// concerns is false for a node whose labels no longer ask for this direction.
	concerns nodePredicate
	// edgeWorker is what isEdgeWorker reports in the end.
	edgeWorker bool
}

var (
	convert = conversion{verb: "convert", concerns: isInAnyPool, edgeWorker: true}
	revert  = conversion{
		verb:     "revert",
		concerns: func(node *unstructured.Unstructured) bool { return !isInAnyPool(node) },
	}
)

// isDue reports whether the node, which may be nil, has yet to be changed. It does not trust the reasons Converted
// and Reverted, which may be left from an earlier conversion.
func (c conversion) isDue(node *unstructured.Unstructured) bool {
	return node != nil && c.concerns(node) && (isEdgeWorker(node) != c.edgeWorker || isInProgress(node))
}

// progress follows one node's conversion.
type progress struct {
	conversion
	node *unstructured.Unstructured
	// staleFailure is the condition that an earlier conversion has left on the node, if any.
	staleFailure *corev1.NodeCondition
}

// state is Ready once the node has been changed and uncordoned, or is gone.
func (p *progress) state() readiness.State {
	switch {
	case p.node == nil || !p.concerns(p.node):
		return readiness.Ready
	case !p.isDue(p.node) && (!isCordoned(p.node) || hasFailed(p.node)): // Nothing uncordons it after a failure.
		return readiness.Ready
	case hasFailed(p.node) && p.staleFailure == nil:
		return readiness.Failed
	default:
		return readiness.Pending
	}
}

func (p *progress) observe(node *unstructured.Unstructured) {
	p.node = node
	if node != nil && p.staleFailure != nil && conditionOf(node) != *p.staleFailure {
		p.staleFailure = nil
	}
}

// conversionWaiter waits for the conversion controller. Its zero value waits for nothing.
type conversionWaiter struct {
	scope *typed.Scope
	// isCertain is false if yurt-manager's arguments are unknown. Only the nodes then show whether it converts them.
	isCertain bool
}

func newConversionWaiter(scope *typed.Scope, facts PoolFacts) conversionWaiter {
	if !scope.Wait || !facts.mayConvert() {
		return conversionWaiter{}
	}
	return conversionWaiter{scope: scope, isCertain: len(facts.managers) > 0}
}

func (w conversionWaiter) waits() bool { return w.scope != nil }

// leavePatch is like the function leavePatch, and adds leavingLabel if there will be something to wait for.
func (w conversionWaiter) leavePatch(node *unstructured.Unstructured, fallback NodeAttributes) typed.Fields {
	patch := leavePatch(node, fallback)
	if w.waits() && (isEdgeWorker(node) || isInProgress(node)) {
		object.Merge(patch, labelPatch(leavingLabel, node.GetLabels()[poolLabel]))
	}
	return patch
}

// awaitLeft waits until the nodes that have left a pool are reverted, and removes their leavingLabel.
func (w conversionWaiter) awaitLeft(ctx context.Context, pool string) error {
	if !w.waits() {
		return nil
	}
	nodes, err := w.scope.List(ctx, object.Node, kube.ListOptions{LabelSelector: leavingLabel + "=" + pool})
	if err != nil {
		return err
	}
	if err := w.await(ctx, revert, namesOf(nodes), namesOf(nodes)); err != nil {
		return err
	}
	return parallel.Each(typed.IDsOf(nodes), func(id object.ID) error {
		return w.scope.Patch(ctx, id, func(node *unstructured.Unstructured) typed.Fields {
			if node.GetLabels()[leavingLabel] != pool {
				return nil
			}
			return labelsPatch(typed.Fields{leavingLabel: nil})
		})
	})
}

// awaitFree waits until a node that is about to join a pool has been reverted from its last one. If it joined
// sooner, OpenYurt might skip both steps, and YurtHub would go on serving the old pool.
func (w conversionWaiter) awaitFree(ctx context.Context, name string) error {
	if !w.waits() {
		return nil
	}
	node, err := w.scope.Get(ctx, nodeID(name))
	if node == nil || (node.GetLabels()[leavingLabel] == "" && !isInProgress(node) && !hasFailed(node)) {
		return err
	}
	return w.await(ctx, revert, []string{name}, []string{name})
}

// await waits until each node has been changed or has failed. The nodes in relabelled may have got their labels
// only a moment ago.
func (w conversionWaiter) await(ctx context.Context, c conversion, nodes, relabelled []string) error {
	if !w.waits() || len(nodes) == 0 {
		return nil
	}
	grace, cancel := context.WithTimeout(ctx, startGrace)
	defer cancel()
	// The timeout is expected, and the requests below report any other error.
	_ = w.watch(grace, relabelled, func(_ string, node *unstructured.Unstructured) bool {
		return !c.isDue(node) || isInProgress(node)
	})
	pending, err := w.findPending(ctx, c, nodes)
	if err != nil {
		return err
	}
	var names []string
	for _, p := range pending {
		names = append(names, p.node.GetName())
		slog.InfoContext(ctx, "waiting for OpenYurt to "+c.verb+" a node", "object", object.IDOf(p.node).String())
	}
	err = w.watch(ctx, names, func(name string, node *unstructured.Unstructured) bool {
		p := pending[slices.Index(names, name)]
		p.observe(node)
		return p.state() != readiness.Pending
	})
	if err != nil && ctx.Err() == nil {
		return err
	}
	unfinished := filter(pending, func(p *progress) bool { return p.state() != readiness.Ready })
	return explainConversions(ctx, w.scope, unfinished)
}

// findPending returns the nodes to wait for.
func (w conversionWaiter) findPending(ctx context.Context, c conversion, names []string) ([]*progress, error) {
	listJobs := sync.OnceValues(func() (conversionJobs, error) { return listConversionJobs(ctx, w.scope) })
	return parallel.FlatMap(names, func(name string) ([]*progress, error) {
		node, err := w.scope.Get(ctx, nodeID(name))
		if !c.isDue(node) {
			return nil, err
		}
		p := &progress{conversion: c, node: node}
		if hasFailed(node) {
			// A failure stands for as long as its Job does. If Jobs cannot be read, we have to believe the condition.
			jobs, err := listJobs()
			if err == nil && !jobs.hasFailedOn(name) {
				p.staleFailure = new(conditionOf(node))
			}
		}
		if !w.isCertain && !isInProgress(node) && p.state() != readiness.Failed {
			return nil, nil
		}
		return []*progress{p}, nil
	})
}

// watch calls isDone for each change of the nodes, until it has returned true for each. A deleted node is nil.
func (w conversionWaiter) watch(
	ctx context.Context, names []string, isDone func(name string, node *unstructured.Unstructured) bool,
) error {
	var targets []kube.Target
	for _, name := range names {
		ref, err := w.scope.Ref(ctx, nodeID(name))
		if err != nil {
			return err
		}
		targets = append(targets, kube.Target{Ref: ref})
	}
	check := func(_ context.Context, ref kube.Ref, node *unstructured.Unstructured) (bool, error) {
		return isDone(ref.Name, node), nil
	}
	return w.scope.Client().WaitUntil(ctx, targets, check)
}
