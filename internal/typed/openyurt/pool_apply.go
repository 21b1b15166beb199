package openyurt

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PostApply adds and removes nodes, restores the attributes that members have lost, and waits for the controller.
func (p *Pool) PostApply(ctx context.Context, scope *typed.Scope, facts PoolFacts, live engine.Snapshot) error {
	pool := live[p.Main()]
	attributes := attributesOf(pool)
	// The nodes are read again, because other pools in the same apply may have moved some since Preflight.
	changes, err := p.diffMembership(ctx, scope, facts.version, pool)
	if err != nil {
		return err
	}
	conversions := newConversionWaiter(scope, facts)
	err = errors.Join(
		p.removeNodes(ctx, scope, facts.version, conversions, changes.leaving, attributes),
		parallel.Each(namesOf(changes.joining), func(name string) error {
			return p.addNode(ctx, scope, facts.version, conversions, name)
		}),
		parallel.Each(changes.staying, func(node *unstructured.Unstructured) error {
			if attributes.lostBy(node).isEmpty() {
				return nil
			}
			return scope.Patch(ctx, object.IDOf(node), attributes.restorePatch)
		}),
	)
	if err == nil && scope.Wait {
		err = p.waitForMembers(ctx, scope, facts.version, attributes)
	}
	if err != nil {
		return err
	}
	if object.String(pool.Object, "spec", "type") == EdgePool {
		err = conversions.await(ctx, convert, p.Nodes, namesOf(changes.joining))
	}
	if ctx.Err() != nil && err != nil {
		return err
	}
	// One node's failure must not leave the others without their autonomy.
	return errors.Join(err, p.applyAutonomy(ctx, scope, facts.version), conversions.awaitLeft(ctx, p.Name))
}

// waitForMembers waits until the pool's status lists the members, and each member has the attributes. The
// status alone is not enough: it has no observedGeneration, and says nothing about attributes.
func (p *Pool) waitForMembers(
	ctx context.Context, scope *typed.Scope, version poolAPIVersion, attributes NodeAttributes,
) error {
	query := kube.ListOptions{LabelSelector: version.memberSelector(p.Name), MetadataOnly: true}
	nodes, err := scope.List(ctx, object.Node, query)
	if err != nil {
		return err
	}
	members := slices.Sorted(slices.Values(namesOf(nodes)))
	if err := scope.AwaitUnredacted(ctx, p.statusLists(members), p.Main()); err != nil {
		return err
	}
	var ids []object.ID
	for _, name := range members {
		ids = append(ids, nodeID(name))
	}
	return scope.AwaitUnredacted(ctx, hasAttributes(version.inPool(p.Name), attributes), ids...)
}

// statusLists returns the rule that a pool's status lists exactly the sorted members.
func (p *Pool) statusLists(members []string) readiness.Rule {
	return func(pool *unstructured.Unstructured) readiness.Result {
		listed := nodesInStatus(pool)
		slices.Sort(listed)
		if p.Nodes != nil && !slices.Equal(listed, members) {
			return readiness.Waiting("its status lists the nodes %v, not %v. Is OpenYurt's manager running?",
				listed, members)
		}
		return readiness.Done
	}
}

// nodesInStatus returns nil for a pool that has never had a member, because such a pool has no status.
func nodesInStatus(pool *unstructured.Unstructured) []string {
	nodes, _, _ := unstructured.NestedStringSlice(pool.Object, "status", "nodes")
	return nodes
}

// hasAttributes returns the rule that a node has the attributes, unless it has left the pool.
func hasAttributes(isMember nodePredicate, attributes NodeAttributes) readiness.Rule {
	return func(node *unstructured.Unstructured) readiness.Result {
		if isMember(node) && attributes.arePendingOn(node) {
			return readiness.Waiting("it does not have the pool's labels, annotations and taints yet")
		}
		return readiness.Done
	}
}
