package openyurt

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Destroy removes all members and deletes the pool. If the pool belongs to someone else or no longer
// exists, it removes only the listed nodes.
func (p *Pool) Destroy(ctx context.Context, scope *typed.Scope) error {
	live, err := scope.Get(ctx, p.Main())
	if err != nil {
		return err
	}
	switch {
	case scope.WillDelete(live):
		err = p.removeMembers(ctx, scope, live, func(*unstructured.Unstructured) bool { return true })
	case !scope.Keep && (live == nil || scope.IfExists.Shares()):
		err = p.removeMembers(ctx, scope, live, p.lists)
	}
	if err != nil {
		return err
	}
	return scope.RetryNotYet(ctx, func() error {
		err := scope.Remove(ctx)
		// The webhook reads from a cache, which may still hold the nodes' old labels.
		if err != nil && strings.Contains(err.Error(), "cannot remove nonempty pool") {
			return typed.NotYet("%w", err)
		}
		return err
	})
}

// removeMembers takes the selected members out of the pool, and waits until they are reverted. The live
// pool may be nil.
func (p *Pool) removeMembers(
	ctx context.Context, scope *typed.Scope, live *unstructured.Unstructured, selected nodePredicate,
) error {
	version, err := detectPoolAPIVersion(ctx, scope)
	if err != nil && !typed.IsNotYet(err) { // Nodes keep their labels after OpenYurt has been uninstalled.
		return err
	}
	nodes, err := scope.List(ctx, object.Node, kube.ListOptions{})
	if err != nil {
		return err
	}
	leaving := filter(filter(nodes, version.inPool(p.Name)), selected)
	facts, err := p.readFacts(ctx, scope, version)
	if err != nil {
		return err
	}
	if err := p.checkMembership(scope, facts, membershipDiff{leaving: leaving}); err != nil {
		return err
	}
	conversions := newConversionWaiter(scope, facts)
	if err := p.removeNodes(ctx, scope, version, conversions, leaving, attributesOf(live)); err != nil {
		return err
	}
	return conversions.awaitLeft(ctx, p.Name)
}

// ValidatePoolReplacement fails if a YurtAppSet has a StatefulSet with PVCs in the pool. OpenYurt would delete
// that StatefulSet with the pool, and recreate it under another name, and therefore with empty PVCs.
func ValidatePoolReplacement(ctx context.Context, scope *typed.Scope, pool string) error {
	query := kube.ListOptions{LabelSelector: appSetLabel + "," + childPoolLabel + "=" + pool}
	statefulSets, err := typed.IgnoreForbidden(scope.List(ctx, object.StatefulSet, query))
	if err != nil {
		return err
	}
	withPVCs := filter(statefulSets, scope.DataKinds().CreatesVolumes)
	if len(withPVCs) == 0 {
		return nil
	}
	return &deletion.DataLossError{
		Change:  "replace",
		Objects: []object.ID{{Group: group, Kind: poolKind.Kind, Name: pool}},
		Along:   object.JoinIDs(typed.IDsOf(withPVCs)) + ", which would come back on empty PVCs",
	}
}
