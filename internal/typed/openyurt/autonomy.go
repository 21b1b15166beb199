package openyurt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// autonomyAnnotation says how long a node's pods are kept while it is unreachable. The pod binding controller
// writes that time into their tolerations, but only if the node is an edge worker.
const autonomyAnnotation = "node.openyurt.io/autonomy-duration"

var firstWithAutonomy = semver.MustParse("1.6.0-0")

// ValidateAutonomy rejects a value that OpenYurt would ignore, or that would not mean what it says: OpenYurt takes a
// negative time as for ever, and evicts at once for less than a second.
func ValidateAutonomy(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || (duration != 0 && duration < time.Second) {
		return errors.New(`it must be a duration of at least a second, such as "90m" or "72h", or "0s" for no limit. ` +
			"The largest unit is h")
	}
	return nil
}

func (p *Pool) validateAutonomy() error {
	_, isAnnotated := p.NodeAttributes.Annotations[autonomyAnnotation]
	switch {
	case p.Autonomy == "":
		return nil
	case isAnnotated:
		return typed.InvalidArgument("autonomy", "node_annotations sets %s too. Remove it there", autonomyAnnotation)
	case p.Type != EdgePool:
		return typed.InvalidArgument("autonomy", "OpenYurt keeps only the pods of edge workers, and a Cloud pool "+
			`has none. Remove autonomy, or set type = "Edge"`)
	default:
		return nil
	}
}

// checkAutonomy fails if OpenYurt would accept the annotation, but evict the pods of a listed node anyway.
func (p *Pool) checkAutonomy(version poolAPIVersion, managers []managerContainer, changes membershipDiff) error {
	isTooOld := func(m managerContainer) bool { return m.isOlderThan(firstWithAutonomy) }
	bindsPods := func(m managerContainer) bool { return m.runs("podbinding", "pod-binding-controller") }
	ordinary := filter(slices.Concat(changes.staying, changes.joining), func(node *unstructured.Unstructured) bool {
		return p.lists(node) && !isEdgeWorker(node)
	})
	notEdgeWorkers := "autonomy works only on edge workers, and these nodes are not: " +
		strings.Join(namesOf(ordinary), ", ")
	switch {
	case version == poolV1alpha1 || slices.ContainsFunc(managers, isTooOld):
		return errors.New("autonomy needs OpenYurt 1.6 or later. Upgrade OpenYurt, or remove autonomy")
	case len(managers) > 0 && !slices.ContainsFunc(managers, bindsPods):
		return errors.New("autonomy needs yurt-manager's controller podbinding, which its --controllers turns off. " +
			"Turn it on, or remove autonomy")
	case len(ordinary) == 0:
		return nil
	case version == poolV1beta1 && p.attributes().Labels[edgeWorkerLabel] != "true":
		return errors.New(notEdgeWorkers + ". Set edge_worker_label = true")
	case version == poolV1beta2 && isConversionOff(managers):
		return errors.New(notEdgeWorkers + ". Turn on yurt-manager's node conversion (convert_nodes = true in the " +
			"openyurt module), or join the nodes with yurtadm")
	default:
		return nil
	}
}

// applyAutonomy sees to it that the pods on the members have their node's autonomy.
func (p *Pool) applyAutonomy(ctx context.Context, scope *typed.Scope, version poolAPIVersion) error {
	if p.Autonomy == "" {
		return nil
	}
	query := kube.ListOptions{LabelSelector: version.memberSelector(p.Name), MetadataOnly: true}
	members, err := scope.List(ctx, object.Node, query)
	if err != nil {
		return err
	}
	ordinary := filter(members, func(node *unstructured.Unstructured) bool { return !isEdgeWorker(node) })
	if len(ordinary) > 0 {
		scope.Warn("Some nodes have no autonomy yet", "OpenYurt keeps only the pods of nodes with the label %s=true, "+
			"which these lack: %s.", edgeWorkerLabel, strings.Join(namesOf(ordinary), ", "))
	}
	return parallel.Each(filter(members, isAutonomous), func(node *unstructured.Unstructured) error {
		return bindPods(ctx, scope, node)
	})
}

func isAutonomous(node *unstructured.Unstructured) bool {
	return isEdgeWorker(node) && ValidateAutonomy(node.GetAnnotations()[autonomyAnnotation]) == nil
}

// bindPods makes the controller look at the pods of a node. It does that only when the annotation changes on an edge
// worker, so it overlooks the pods that were there before the node became one. bindPods therefore changes the
// annotation to another spelling of the same time, and back.
func bindPods(ctx context.Context, scope *typed.Scope, node *unstructured.Unstructured) error {
	unbound, err := listUnboundPods(ctx, scope, node)
	if len(unbound) == 0 && !apierrors.IsForbidden(err) {
		return err
	}
	autonomy := node.GetAnnotations()[autonomyAnnotation]
	for _, change := range [][2]string{{autonomy, autonomy + "0s"}, {autonomy + "0s", autonomy}} {
		err := scope.Patch(ctx, nodeID(node.GetName()), func(live *unstructured.Unstructured) typed.Fields {
			if live.GetAnnotations()[autonomyAnnotation] != change[0] {
				return nil
			}
			return typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{autonomyAnnotation: change[1]}}}
		})
		if err != nil {
			return err
		}
	}
	if !scope.Wait {
		return nil
	}
	return scope.RetryNotYet(ctx, func() error {
		unbound, err := typed.IgnoreForbidden(listUnboundPods(ctx, scope, node))
		if len(unbound) > 0 {
			return typed.NotYet("OpenYurt has not given the autonomy of node %s to %s, so an outage would evict them. "+
				"Look in yurt-manager's log for the reason", node.GetName(), object.JoinIDs(typed.IDsOf(unbound)))
		}
		return err
	})
}

// findUnboundPods reports the nodes whose pods an outage would evict too soon.
func findUnboundPods(
	ctx context.Context, scope *typed.Scope, nodes []*unstructured.Unstructured,
) ([]drift.Finding, error) {
	autonomous := filter(nodes, isAutonomous)
	return parallel.FlatMap(autonomous, func(node *unstructured.Unstructured) ([]drift.Finding, error) {
		unbound, err := typed.IgnoreForbidden(listUnboundPods(ctx, scope, node))
		if len(unbound) == 0 {
			return nil, err
		}
		problem := fmt.Sprintf("the pool's autonomy has not reached %s", object.JoinIDs(typed.IDsOf(unbound)))
		return []drift.Finding{{Object: nodeID(node.GetName()), Problem: problem}}, nil
	})
}

// listUnboundPods returns the pods that lack the autonomy of an autonomous node.
func listUnboundPods(
	ctx context.Context, scope *typed.Scope, node *unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	autonomy, _ := time.ParseDuration(node.GetAnnotations()[autonomyAnnotation])
	running := fields.Set{"spec.nodeName": node.GetName(), "status.phase": string(corev1.PodRunning)}
	pods, err := scope.List(ctx, object.Pod, kube.ListOptions{FieldSelector: running.String()})
	return filter(pods, func(pod *unstructured.Unstructured) bool { return lacksAutonomy(pod, autonomy) }), err
}

// lacksAutonomy reports whether a pod would be evicted sooner than the autonomy says, and the controller can change
// that. The controller skips static pods and those of DaemonSets. It adds no toleration, and panics on one that has
// no time limit.
func lacksAutonomy(pod *unstructured.Unstructured, autonomy time.Duration) (lacks bool) {
	ofDaemonSet := slices.ContainsFunc(pod.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == "DaemonSet"
	})
	if ofDaemonSet || pod.GetAnnotations()[corev1.MirrorPodAnnotationKey] != "" || object.IsTerminating(pod) {
		return false
	}
	for _, toleration := range object.Maps(pod.Object, "spec", "tolerations") {
		isForOutage := toleration["key"] == corev1.TaintNodeUnreachable || toleration["key"] == corev1.TaintNodeNotReady
		if !isForOutage || toleration["effect"] != string(corev1.TaintEffectNoExecute) {
			continue
		}
		seconds, isLimited := toleration["tolerationSeconds"].(int64)
		if !isLimited {
			return false
		}
		lacks = lacks || autonomy == 0 || seconds < int64(autonomy.Seconds())
	}
	return lacks
}
