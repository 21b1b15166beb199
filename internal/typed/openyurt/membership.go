package openyurt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

type nodePredicate = func(node *unstructured.Unstructured) bool

func nodeID(name string) object.ID { return object.ID{Kind: object.Node.Kind, Name: name} }

func isInAnyPool(node *unstructured.Unstructured) bool {
	return node.GetLabels()[poolLabel] != "" || node.GetLabels()[desiredPoolLabel] != ""
}

func isEdgeWorker(node *unstructured.Unstructured) bool {
	return node.GetLabels()[edgeWorkerLabel] == "true"
}

// membershipDiff is the difference between a pool's members and the nodes that its spec lists.
type membershipDiff struct {
	joining, staying, leaving []*unstructured.Unstructured
	// missing names the listed nodes that do not exist.
	missing []string
}

// diffMembership compares the pool's members with p.Nodes. The live pool is nil if it does not exist. If the
// resource only uses or patches the pool, or p.Nodes is nil, members that are not in p.Nodes stay.
func (p *Pool) diffMembership(
	ctx context.Context, scope *typed.Scope, version poolAPIVersion, live *unstructured.Unstructured,
) (membershipDiff, error) {
	var d membershipDiff
	if !p.tracksMembers() {
		return d, nil
	}
	members, err := scope.List(ctx, object.Node, kube.ListOptions{LabelSelector: version.memberSelector(p.Name)})
	if err != nil {
		return d, err
	}
	for _, node := range members {
		if p.Nodes == nil || p.lists(node) {
			d.staying = append(d.staying, node)
		} else if !scope.IsBorrowed(live) {
			d.leaving = append(d.leaving, node)
		}
	}
	staying := namesOf(d.staying)
	for _, name := range p.Nodes {
		if slices.Contains(staying, name) {
			continue
		}
		node, err := scope.Get(ctx, nodeID(name))
		switch {
		case err != nil:
			return d, err
		case node == nil:
			d.missing = append(d.missing, name)
		default:
			d.joining = append(d.joining, node)
		}
	}
	return d, nil
}

// departing returns the nodes that must leave this pool, and the nodes that must leave another pool to join this
// pool.
func (d membershipDiff) departing() []*unstructured.Unstructured {
	return slices.Concat(d.leaving, filter(d.joining, isInAnyPool))
}

// findings returns the difference as drift, along with any attributes that the members have lost.
func (d membershipDiff) findings(attributes NodeAttributes) (findings []drift.Finding) {
	add := func(node, problem string) {
		findings = append(findings, drift.Finding{Object: nodeID(node), Problem: problem})
	}
	for _, name := range d.missing {
		add(name, "missing")
	}
	for _, node := range d.joining {
		add(node.GetName(), "not in the pool")
	}
	for _, node := range d.leaving {
		add(node.GetName(), "in the pool, but not in nodes")
	}
	for _, node := range d.staying {
		for _, lost := range attributes.lostBy(node).describe() {
			add(node.GetName(), "lost the pool's "+lost)
		}
	}
	return findings
}

// addNode labels a node so that it joins the pool. Moving a node takes two writes, because OpenYurt 1.7
// allows the label to be added and removed, but not changed.
func (p *Pool) addNode(
	ctx context.Context, scope *typed.Scope, version poolAPIVersion, conversions conversionWaiter, name string,
) error {
	inThisPool := version.inPool(p.Name)
	err := scope.Patch(ctx, nodeID(name), func(node *unstructured.Unstructured) typed.Fields {
		if !isInAnyPool(node) || inThisPool(node) {
			return nil
		}
		return conversions.leavePatch(node, NodeAttributes{})
	})
	if err != nil {
		return err
	}
	if err := conversions.awaitFree(ctx, name); err != nil {
		return err
	}
	return scope.RetryNotYet(ctx, func() error {
		err := scope.Patch(ctx, nodeID(name), func(*unstructured.Unstructured) typed.Fields {
			return labelsPatch(typed.Fields{version.joinLabel(): p.Name, leavingLabel: nil})
		})
		if err != nil && strings.Contains(err.Error(), "not found") { // The webhook's cache lacks the new pool.
			return typed.NotYet("%w", err)
		}
		return err
	})
}

// removeNodes takes the nodes out of the pool. It skips a node that another resource has moved meanwhile.
func (p *Pool) removeNodes(
	ctx context.Context, scope *typed.Scope, version poolAPIVersion, conversions conversionWaiter,
	nodes []*unstructured.Unstructured, attributes NodeAttributes,
) error {
	inThisPool := version.inPool(p.Name)
	return parallel.Each(namesOf(nodes), func(name string) error {
		return scope.Patch(ctx, nodeID(name), func(node *unstructured.Unstructured) typed.Fields {
			if !inThisPool(node) {
				return nil
			}
			return conversions.leavePatch(node, attributes)
		})
	})
}

// leavePatch returns a merge patch that takes a node out of its pool. It also removes the attributes that were
// copied to the node, because only the v1alpha1 controller does that itself. If the node has no copiedAnnotation,
// the patch removes the attributes in fallback instead.
func leavePatch(node *unstructured.Unstructured, fallback NodeAttributes) typed.Fields {
	patch := cmp.Or(copiedAttributes(node), &fallback).removalPatch(node)
	object.Merge(patch, typed.Fields{"metadata": typed.Fields{
		"labels":      typed.Fields{poolLabel: nil, desiredPoolLabel: nil},
		"annotations": typed.Fields{copiedAnnotation: nil},
	}})
	return patch
}

func labelPatch(key, value string) typed.Fields { return labelsPatch(typed.Fields{key: value}) }

func labelsPatch(labels typed.Fields) typed.Fields {
	return typed.Fields{"metadata": typed.Fields{"labels": labels}}
}
