package openyurt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The types of a pool.
const (
	EdgePool  = "Edge"
	CloudPool = "Cloud"
)

// Pool is the spec of a NodePool and its membership. It implements typed.Reconciler.
type Pool struct {
	typed.Meta
	// Type is EdgePool or CloudPool.
	Type           string
	NodeAttributes NodeAttributes
	// Nodes names all the members. If it is nil, membership is left to other tools.
	Nodes []string
	// LabelEdgeWorkers adds the label openyurt.io/is-edge-worker to NodeAttributes.
	LabelEdgeWorkers bool
	// Autonomy is how long the members' pods are kept during an outage. It is empty, or passes ValidateAutonomy.
	Autonomy string
}

// PoolFacts is the result of a Pool's Preflight.
type PoolFacts struct {
	version poolAPIVersion
	// managers is empty if they do not matter, or cannot be seen.
	managers []managerContainer
}

// PoolStatus counts a pool's members.
type PoolStatus struct{ ReadyNodes, NotReadyNodes int64 }

var (
	_ typed.Reconciler[PoolFacts, PoolStatus] = (*Pool)(nil)
	_ typed.Validator                         = (*Pool)(nil)
)

// Main implements typed.Reconciler.
func (p *Pool) Main() object.ID { return p.ID(poolKind, p.Name) }

func (p *Pool) lists(node *unstructured.Unstructured) bool {
	return slices.Contains(p.Nodes, node.GetName())
}

// tracksMembers reports whether the spec says anything that must be checked on the nodes themselves.
func (p *Pool) tracksMembers() bool { return p.Nodes != nil || p.Autonomy != "" }

// Validate rejects membership labels in NodeAttributes, an autonomy that contradicts other arguments, and nodes that
// another pool in the configuration lists.
func (p *Pool) Validate(scope *typed.Scope) error {
	for _, key := range []string{poolLabel, desiredPoolLabel} {
		if _, ok := p.NodeAttributes.Labels[key]; ok {
			return typed.InvalidArgument("node_labels", "the label %s decides which pool a node is in. "+
				"Remove it, and list the members in nodes", key)
		}
	}
	if err := p.validateAutonomy(); err != nil {
		return err
	}
	if scope.Engine == nil {
		return nil
	}
	for _, node := range p.Nodes {
		// The kind is fictitious, so that other resources can still declare the Node itself.
		membership := object.ID{Group: group, Kind: "member", Name: node}
		if !scope.Siblings().Reserve(membership, p.Name) {
			return typed.InvalidArgument(
				"nodes",
				"another pool in this configuration lists %s too, but a node can be in "+
					"only one pool. Remove it from one of the lists",
				node,
			)
		}
	}
	return nil
}

// attributes returns NodeAttributes, with those that the other fields stand for.
func (p *Pool) attributes() NodeAttributes {
	attributes := p.NodeAttributes
	if p.LabelEdgeWorkers {
		attributes.Labels = map[string]string{edgeWorkerLabel: strconv.FormatBool(p.Type == EdgePool)}
		maps.Copy(attributes.Labels, p.NodeAttributes.Labels)
	}
	if p.Autonomy != "" {
		attributes.Annotations = map[string]string{autonomyAnnotation: p.Autonomy}
		maps.Copy(attributes.Annotations, p.NodeAttributes.Annotations)
	}
	return attributes
}

// Build returns the NodePool.
func (p *Pool) Build(facts PoolFacts) (typed.Desired, error) {
	spec := typed.ToFields(p.attributes())
	spec["type"] = p.Type
	document, err := p.BuildMain(cmp.Or(facts.version, poolV1beta2).kind(), typed.Fields{"spec": spec})
	if err != nil {
		return typed.Desired{}, err
	}
	// Replacing a tainted pool would remove its nodes, which restarts their containers or is not allowed.
	pool := engine.Object{Document: document, SkipTaint: len(p.Nodes) > 0}
	return typed.Desired{Main: p.Main(), Objects: []engine.Object{pool}}, nil
}

// Observe counts the members. It reports drift for nodes that are in the wrong pool or have lost an attribute,
// and for pods that lack the pool's autonomy.
func (p *Pool) Observe(
	ctx context.Context, scope *typed.Scope, live *unstructured.Unstructured,
) (PoolStatus, []drift.Finding, error) {
	if live == nil {
		return PoolStatus{}, nil, nil
	}
	status := PoolStatus{
		ReadyNodes:    object.Int64(live.Object, "status", "readyNodeNum"),
		NotReadyNodes: object.Int64(live.Object, "status", "unreadyNodeNum"),
	}
	if !p.tracksMembers() {
		return status, nil, nil
	}
	version, err := detectPoolAPIVersion(ctx, scope)
	if err != nil {
		return status, nil, err
	}
	changes, err := p.diffMembership(ctx, scope, version, live)
	findings := changes.findings(attributesOf(live))
	if err != nil || p.Autonomy == "" {
		return status, findings, err
	}
	unbound, err := findUnboundPods(ctx, scope, changes.staying)
	return status, append(findings, unbound...), err
}
