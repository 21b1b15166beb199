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
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Pool is a NodePool and its membership. It implements typed.Design.
type Pool struct {
	typed.Meta
	Type     string
	Heritage Heritage
	// Nodes are all of its members, or nil to leave membership to others.
	Nodes []string
	// LabelEdgeWorkers has the members inherit edgeWorkerLabel.
	LabelEdgeWorkers bool

	// The counts that Inspect found.
	ReadyNodes, NotReadyNodes int64

	era era
}

// Main implements typed.Design.
func (p *Pool) Main() object.ID { return p.ID(poolKind, p.Name) }

// Declare implements typed.Design.
func (p *Pool) Declare(site *typed.Site, declaration *engine.Declaration) error {
	for _, key := range []string{poolLabel, desiredLabel} {
		if _, set := p.Heritage.Labels[key]; set {
			return typed.Invalid("node_labels", "%s makes a node a member: use nodes", key)
		}
	}
	for _, node := range p.Nodes {
		if site.Engine != nil && !site.Reserve(object.ID{Group: group, Kind: "member", Name: node}, p.Name) {
			return typed.Invalid("nodes", "another pool in this configuration lists %s too, but a node is in one pool only", node)
		}
	}
	heritage := p.Heritage
	if p.LabelEdgeWorkers {
		heritage.Labels = map[string]string{edgeWorkerLabel: strconv.FormatBool(p.Type == "Edge")}
		maps.Copy(heritage.Labels, p.Heritage.Labels)
	}
	spec := typed.Plain(heritage)
	spec["type"] = p.Type
	pool, err := p.MainDocument(poolKind.WithVersion(string(cmp.Or(p.era, converting))), typed.Fields{"spec": spec})
	declaration.Documents, declaration.ClusterWide = []manifest.Document{pool}, []schema.GroupKind{poolKind}
	declaration.Precious = len(p.Nodes) > 0 // Leaving may restart a node, or be impossible.
	declaration.Then = func(ctx context.Context, result engine.Result) error {
		return p.gather(ctx, site, result.Live[p.Main()])
	}
	return err
}

// Survey implements typed.Design.
func (p *Pool) Survey(ctx context.Context, site *typed.Site) (err error) {
	if p.era, err = eraOf(ctx, site); err != nil {
		if typed.IsNotYet(err) && site.Planning && p.Type == "Edge" && len(p.Nodes) > 0 {
			site.Warn("Joining may restart containers", "OpenYurt is not installed yet. If it will be 1.7 with node conversion on, %s", joinWarning(p.Nodes))
		}
		return err
	}
	_, labelsEdgeWorkers := p.Heritage.Labels[edgeWorkerLabel]
	switch isDefault := p.Name == "default-nodepool" || p.Name == "default-edge-nodepool"; {
	case p.era == converting && (p.LabelEdgeWorkers || labelsEdgeWorkers):
		return fmt.Errorf("OpenYurt 1.7 sets %s itself and forbids others to change it: leave edge_worker_label out", edgeWorkerLabel)
	case p.era == legacy && isDefault && !site.Keep && !site.IfExists.Shares():
		return fmt.Errorf(`this release never deletes the pool %s: set on_destroy = "keep", or if_exists = "use"`, p.Name)
	}
	live, err := site.Get(ctx, p.Main())
	if err != nil {
		return err
	}
	moves, err := p.moves(ctx, site, live)
	switch {
	case err != nil:
		return err
	case len(moves.missing) > 0:
		return typed.NotYet("there is no node %s. If another resource makes it, add depends_on", strings.Join(moves.missing, ", "))
	case p.era == sticky:
		return refuseToLeave(slices.Concat(moves.leaving, slices.DeleteFunc(slices.Clone(moves.joining), isInNoPool)))
	case p.era == converting:
		return p.warnOfRestarts(ctx, site, moves)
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

func (p *Pool) warnOfRestarts(ctx context.Context, site *typed.Site, moves moves) error {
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
	found, err := manager(ctx, site)
	if err != nil || !convertsNodes(found) {
		return err
	}
	if len(converted) > 0 {
		site.Warn("Joining restarts containers", "Unless its node conversion is off, OpenYurt 1.7 converts the nodes of an Edge pool: %s", joinWarning(converted))
	}
	if len(reverted) > 0 {
		site.Warn("Leaving restarts containers", "Unless its node conversion is off, OpenYurt 1.7 cordons and reverts an edge worker that leaves its pool, even for a moment: %s.", strings.Join(reverted, ", "))
	}
	return nil
}

// Inspect implements typed.Design.
func (p *Pool) Inspect(ctx context.Context, site *typed.Site, main *unstructured.Unstructured) (drift []string, err error) {
	if main == nil {
		return nil, nil
	}
	p.ReadyNodes, p.NotReadyNodes = object.Integer(main.Object, "status", "readyNodeNum"), object.Integer(main.Object, "status", "unreadyNodeNum")
	if p.Nodes == nil {
		return nil, nil
	}
	if p.era, err = eraOf(ctx, site); err != nil {
		return nil, err
	}
	moves, err := p.moves(ctx, site, main)
	return moves.findings(heritageOf(main)), err
}

// Destroy implements typed.Design. A pool that is only used keeps all but the listed nodes.
func (p *Pool) Destroy(ctx context.Context, site *typed.Site) error {
	live, err := site.Get(ctx, p.Main())
	if err != nil {
		return err
	}
	if doomed := site.WillDelete(live); doomed || (!site.Keep && (live == nil || site.IfExists.Shares())) {
		if err := p.empty(ctx, site, heritageOf(live), doomed); err != nil {
			return err
		}
	}
	return site.Patiently(ctx, func() error {
		err := site.Remove(ctx)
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
