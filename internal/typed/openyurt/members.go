package openyurt

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func nodeID(name string) object.ID { return object.ID{Kind: object.Node.Kind, Name: name} }

func namesOf(objects []*unstructured.Unstructured) (names []string) {
	for _, live := range objects {
		names = append(names, live.GetName())
	}
	return names
}

func isInNoPool(node *unstructured.Unstructured) bool {
	return node.GetLabels()[poolLabel] == "" && node.GetLabels()[desiredLabel] == ""
}

func (p membership) holds(node *unstructured.Unstructured) bool {
	return node.GetLabels()[poolLabel] == p.Name || node.GetLabels()[p.era.joinLabel()] == p.Name
}

// moves sorts the nodes by what it takes to make the membership as listed.
type moves struct {
	joining, staying, leaving []*unstructured.Unstructured
	missing                   []string
}

// moves is given the live pool, if there is one. A pool that is shared keeps its other members.
func (p membership) moves(ctx context.Context, scope *typed.Scope, pool *unstructured.Unstructured) (m moves, err error) {
	if p.Nodes == nil {
		return m, nil
	}
	nodes, err := scope.List(ctx, object.Node, kube.Query{LabelSelector: p.era.joinLabel() + "=" + p.Name})
	if err != nil {
		return m, err
	}
	for _, node := range nodes {
		if slices.Contains(p.Nodes, node.GetName()) {
			m.staying = append(m.staying, node)
		} else if !scope.Shares(pool) {
			m.leaving = append(m.leaving, node)
		}
	}
	members := namesOf(nodes)
	for _, name := range slices.DeleteFunc(slices.Clone(p.Nodes), func(name string) bool { return slices.Contains(members, name) }) {
		if node, err := scope.Get(ctx, nodeID(name)); err != nil {
			return m, err
		} else if node == nil {
			m.missing = append(m.missing, name)
		} else {
			m.joining = append(m.joining, node)
		}
	}
	return m, nil
}

func (m moves) findings(heritage Heritage) (lines []drift.Finding) {
	add := func(node, problem string) {
		lines = append(lines, drift.Finding{Object: nodeID(node), Problem: problem})
	}
	for _, name := range m.missing {
		add(name, "missing")
	}
	for _, node := range m.joining {
		add(node.GetName(), "not in the pool")
	}
	for _, node := range m.leaving {
		add(node.GetName(), "in the pool, but not in nodes")
	}
	for _, node := range m.staying {
		for _, lost := range heritage.lostBy(node).describe() {
			add(node.GetName(), "lost the pool's "+lost)
		}
	}
	return lines
}

// gather makes the membership as listed, and waits until the members have what they inherit.
func (p membership) gather(ctx context.Context, scope *typed.Scope, pool *unstructured.Unstructured) error {
	heritage := heritageOf(pool)
	m, err := p.moves(ctx, scope, pool)
	if err != nil {
		return err
	}
	err = errors.Join(
		parallel.Each(namesOf(m.leaving), func(name string) error { return leave(ctx, scope, name, p.holds, heritage) }),
		parallel.Each(namesOf(m.joining), func(name string) error { return p.join(ctx, scope, name) }),
		parallel.Each(m.staying, func(node *unstructured.Unstructured) error {
			if heritage.restoreOn(node) == nil {
				return nil
			}
			return scope.Edit(ctx, object.IDOf(node), heritage.restoreOn)
		}))
	if err != nil || !scope.Wait {
		return err
	}
	return p.awaitSettled(ctx, scope, heritage)
}

// join takes two writes to move a node, as 1.7 lets the label be added and removed but not changed.
func (p membership) join(ctx context.Context, scope *typed.Scope, name string) error {
	isElsewhere := func(node *unstructured.Unstructured) bool { return !isInNoPool(node) && !p.holds(node) }
	if err := leave(ctx, scope, name, isElsewhere, Heritage{}); err != nil {
		return err
	}
	return scope.RetryNotYet(ctx, func() error {
		err := scope.Edit(ctx, nodeID(name), func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"metadata": typed.Fields{"labels": typed.Fields{p.era.joinLabel(): p.Name}}}
		})
		if err != nil && strings.Contains(err.Error(), "not found") { // The webhook's cache lacks the new pool.
			return typed.NotYet("%w", err)
		}
		return err
	})
}

// leave takes a node out of its pool, with all that it inherited: only the old releases do that themselves.
func leave(ctx context.Context, scope *typed.Scope, name string, should func(*unstructured.Unstructured) bool, heritage Heritage) error {
	return scope.Edit(ctx, nodeID(name), func(node *unstructured.Unstructured) typed.Fields {
		if !should(node) {
			return nil
		}
		patch := cmp.Or(recordOn(node), &heritage).removeFrom(node)
		object.Merge(patch, typed.Fields{"metadata": typed.Fields{
			"labels": typed.Fields{poolLabel: nil, desiredLabel: nil}, "annotations": typed.Fields{recordAnnotation: nil},
		}})
		return patch
	})
}

func (p membership) empty(ctx context.Context, scope *typed.Scope, heritage Heritage, ofAll bool) (err error) {
	if p.era, err = eraOf(ctx, scope); err != nil && !typed.IsNotYet(err) {
		return err
	}
	nodes, err := scope.List(ctx, object.Node, kube.Query{MetadataOnly: true})
	if err != nil {
		return err
	}
	nodes = slices.DeleteFunc(nodes, func(node *unstructured.Unstructured) bool {
		return !p.holds(node) || (!ofAll && !slices.Contains(p.Nodes, node.GetName()))
	})
	switch p.era {
	case sticky:
		err = refuseToLeave(nodes)
	case converting:
		err = p.warnOfRestarts(ctx, scope, moves{leaving: nodes})
	}
	if err != nil {
		return err
	}
	return parallel.Each(namesOf(nodes), func(name string) error { return leave(ctx, scope, name, p.holds, heritage) })
}

// awaitSettled goes by the nodes too, as the pool's status tells neither its generation nor what they inherited.
func (p membership) awaitSettled(ctx context.Context, scope *typed.Scope, heritage Heritage) error {
	nodes, err := scope.List(ctx, object.Node, kube.Query{LabelSelector: p.era.joinLabel() + "=" + p.Name, MetadataOnly: true})
	if err != nil {
		return err
	}
	members := slices.Sorted(slices.Values(namesOf(nodes)))
	err = scope.AwaitOpenly(ctx, func(pool *unstructured.Unstructured) readiness.Verdict {
		counted, _, _ := unstructured.NestedStringSlice(pool.Object, "status", "nodes") // An empty pool has no status.
		if slices.Sort(counted); p.Nodes != nil && !slices.Equal(counted, members) {
			return readiness.Waiting("its status lists the nodes %v, not %v. Is OpenYurt's manager running?", counted, members)
		}
		return readiness.Done
	}, p.Main())
	if err != nil {
		return err
	}
	var ids []object.ID
	for _, name := range members {
		ids = append(ids, nodeID(name))
	}
	return scope.AwaitOpenly(ctx, func(node *unstructured.Unstructured) readiness.Verdict {
		if p.holds(node) && !heritage.hasReached(node) {
			return readiness.Waiting("it has not got the pool's labels, annotations and taints yet")
		}
		return readiness.Done
	}, ids...)
}
