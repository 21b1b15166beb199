package openyurt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Pool is a NodePool and its membership. It implements typed.Reconciler.
type Pool struct {
	typed.Meta
	Type     string
	Heritage Heritage
	// Nodes are all of its members, or nil to leave membership to others.
	Nodes []string
	// LabelEdgeWorkers has the members inherit edgeWorkerLabel.
	LabelEdgeWorkers bool
}

// PoolFacts are what Preflight finds.
type PoolFacts struct{ era era }

// PoolStatus is what Observe finds.
type PoolStatus struct{ ReadyNodes, NotReadyNodes int64 }

// membership manages a pool's nodes on one version of OpenYurt.
type membership struct {
	*Pool
	era era
}

var _ typed.Validator = (*Pool)(nil)

// Main implements typed.Reconciler.
func (p *Pool) Main() object.ID { return p.ID(poolKind, p.Name) }

// Validate implements typed.Validator.
func (p *Pool) Validate(scope *typed.Scope) error {
	for _, key := range []string{poolLabel, desiredLabel} {
		if _, set := p.Heritage.Labels[key]; set {
			return typed.Invalid("node_labels", "%s makes a node a member: use nodes", key)
		}
	}
	for _, node := range p.Nodes {
		if scope.Engine != nil && !scope.Siblings().Reserve(object.ID{Group: group, Kind: "member", Name: node}, p.Name) {
			return typed.Invalid("nodes", "another pool in this configuration lists %s too, but a node is in one pool only", node)
		}
	}
	return nil
}

// Build implements typed.Reconciler.
func (p *Pool) Build(facts PoolFacts) (typed.Desired, error) {
	heritage := p.Heritage
	if p.LabelEdgeWorkers {
		heritage.Labels = map[string]string{edgeWorkerLabel: strconv.FormatBool(p.Type == "Edge")}
		maps.Copy(heritage.Labels, p.Heritage.Labels)
	}
	spec := typed.Plain(heritage)
	spec["type"] = p.Type
	pool, err := p.MainDocument(poolKind.WithVersion(string(cmp.Or(facts.era, converting))), typed.Fields{"spec": spec})
	// Leaving a pool may restart a node, or be impossible.
	objects := []engine.Object{{Document: pool, SkipTaint: len(p.Nodes) > 0}}
	return typed.Desired{Main: p.Main(), Objects: objects}, err
}

// PostApply implements typed.Reconciler.
func (p *Pool) PostApply(ctx context.Context, scope *typed.Scope, facts PoolFacts, live engine.Snapshot) error {
	return membership{p, facts.era}.gather(ctx, scope, live[p.Main()])
}

// Preflight implements typed.Reconciler.
func (p *Pool) Preflight(ctx context.Context, scope *typed.Scope) (PoolFacts, error) {
	era, err := eraOf(ctx, scope)
	if err != nil {
		if typed.IsNotYet(err) && scope.Planning && p.Type == "Edge" && len(p.Nodes) > 0 {
			scope.Warn("Joining may restart containers", "OpenYurt is not installed yet. If it will be 1.7 with node conversion on, %s", joinWarning(p.Nodes))
		}
		return PoolFacts{}, err
	}
	return PoolFacts{era}, membership{p, era}.check(ctx, scope)
}

func (p membership) check(ctx context.Context, scope *typed.Scope) error {
	_, labelsEdgeWorkers := p.Heritage.Labels[edgeWorkerLabel]
	switch isDefault := p.Name == "default-nodepool" || p.Name == "default-edge-nodepool"; {
	case p.era == converting && (p.LabelEdgeWorkers || labelsEdgeWorkers):
		return fmt.Errorf("OpenYurt 1.7 sets %s itself and forbids others to change it: leave edge_worker_label out", edgeWorkerLabel)
	case p.era == legacy && isDefault && !scope.Keep && !scope.IfExists.Shares():
		return fmt.Errorf(`this release never deletes the pool %s: set on_destroy = "keep", or if_exists = "use"`, p.Name)
	}
	live, err := scope.Get(ctx, p.Main())
	if err != nil {
		return err
	}
	moves, err := p.moves(ctx, scope, live)
	switch {
	case err != nil:
		return err
	case len(moves.missing) > 0:
		return typed.NotYet("there is no node %s. If another resource makes it, add depends_on", strings.Join(moves.missing, ", "))
	case p.era == sticky:
		return refuseToLeave(slices.Concat(moves.leaving, slices.DeleteFunc(slices.Clone(moves.joining), isInNoPool)))
	case p.era == converting:
		return p.warnOfRestarts(ctx, scope, moves)
	default:
		return nil
	}
}

func refuseToLeave(nodes []*unstructured.Unstructured) error {
	if len(nodes) == 0 {
		return nil
	}
	return fmt.Errorf("OpenYurt 1.4 to 1.6 never let a node leave its pool, as %s would. Delete the node and join it anew, or upgrade to 1.7",
		strings.Join(namesOf(nodes), ", "))
}

func joinWarning(nodes []string) string {
	return "it cordons " + strings.Join(nodes, ", ") + ", points the kubelet at YurtHub and restarts the containers there."
}

func (p *Pool) warnOfRestarts(ctx context.Context, scope *typed.Scope, moves moves) error {
	isEdgeWorker := func(node *unstructured.Unstructured) bool { return node.GetLabels()[edgeWorkerLabel] == "true" }
	var converted, reverted []string
	for _, node := range moves.joining {
		if p.Type == "Edge" && !isEdgeWorker(node) {
			converted = append(converted, node.GetName())
		}
	}
	for _, node := range slices.Concat(moves.leaving, moves.joining) {
		if isEdgeWorker(node) && !isInNoPool(node) {
			reverted = append(reverted, node.GetName())
		}
	}
	if len(converted)+len(reverted) == 0 {
		return nil
	}
	found, err := manager(ctx, scope)
	if err != nil || !convertsNodes(found) {
		return err
	}
	if len(converted) > 0 {
		scope.Warn("Joining restarts containers", "Unless its node conversion is off, OpenYurt 1.7 converts the nodes of an Edge pool: %s", joinWarning(converted))
	}
	if len(reverted) > 0 {
		scope.Warn("Leaving restarts containers", "Unless its node conversion is off, OpenYurt 1.7 cordons and reverts an edge worker that leaves its pool, even for a moment: %s.", strings.Join(reverted, ", "))
	}
	return nil
}

// Observe implements typed.Reconciler.
func (p *Pool) Observe(ctx context.Context, scope *typed.Scope, main *unstructured.Unstructured) (PoolStatus, []drift.Finding, error) {
	if main == nil {
		return PoolStatus{}, nil, nil
	}
	status := PoolStatus{
		ReadyNodes:    object.Integer(main.Object, "status", "readyNodeNum"),
		NotReadyNodes: object.Integer(main.Object, "status", "unreadyNodeNum"),
	}
	if p.Nodes == nil {
		return status, nil, nil
	}
	era, err := eraOf(ctx, scope)
	if err != nil {
		return status, nil, err
	}
	moves, err := membership{p, era}.moves(ctx, scope, main)
	return status, moves.findings(heritageOf(main)), err
}

// Destroy implements typed.Reconciler. A pool that is only used keeps all but the listed nodes.
func (p *Pool) Destroy(ctx context.Context, scope *typed.Scope) error {
	live, err := scope.Get(ctx, p.Main())
	if err != nil {
		return err
	}
	if doomed := scope.WillDelete(live); doomed || (!scope.Keep && (live == nil || scope.IfExists.Shares())) {
		if err := (membership{Pool: p}).empty(ctx, scope, heritageOf(live), doomed); err != nil {
			return err
		}
	}
	return scope.RetryNotYet(ctx, func() error {
		err := scope.Remove(ctx)
		if err != nil && strings.Contains(err.Error(), "cannot remove nonempty pool") { // The webhook reads from a cache.
			return typed.NotYet("%w", err)
		}
		return err
	})
}

func heritageOf(pool *unstructured.Unstructured) (heritage Heritage) {
	if pool != nil {
		heritage = typed.As[Heritage](object.Map(pool.Object, "spec"))
	}
	return heritage
}
