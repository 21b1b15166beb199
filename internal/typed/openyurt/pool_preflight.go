package openyurt

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight detects OpenYurt's version, and checks that it allows the spec and the changes of membership.
func (p *Pool) Preflight(ctx context.Context, scope *typed.Scope) (PoolFacts, error) {
	version, err := detectPoolAPIVersion(ctx, scope)
	if typed.IsNotYet(err) && scope.Planning && p.Type == EdgePool && len(p.Nodes) > 0 {
		scope.Warn("Joining may restart containers", "OpenYurt is not installed yet. If version 1.7 is installed "+
			"with node conversion on, %s", describeConversion(p.Nodes))
	}
	if err != nil {
		return PoolFacts{}, err
	}
	if err := p.checkSupported(version, scope.Policy); err != nil {
		return PoolFacts{}, err
	}
	live, err := scope.Get(ctx, p.Main())
	if err != nil {
		return PoolFacts{}, err
	}
	changes, err := p.diffMembership(ctx, scope, version, live)
	if err != nil {
		return PoolFacts{}, err
	}
	facts, err := p.readFacts(ctx, scope, version)
	if err == nil && p.Autonomy != "" {
		err = p.checkAutonomy(version, facts.managers, changes)
	}
	if err != nil {
		return PoolFacts{}, err
	}
	return facts, p.checkMembership(scope, facts, changes)
}

// readFacts lists the managers only for node conversion and for autonomy.
func (p *Pool) readFacts(ctx context.Context, scope *typed.Scope, version poolAPIVersion) (PoolFacts, error) {
	if version != poolV1beta2 && p.Autonomy == "" {
		return PoolFacts{version: version}, nil
	}
	managers, err := typed.IgnoreForbidden(listManagers(ctx, scope))
	return PoolFacts{version: version, managers: managers}, err
}

// checkSupported fails if this version of OpenYurt cannot apply the spec, or could not delete the pool later.
func (p *Pool) checkSupported(version poolAPIVersion, policy engine.Policy) error {
	_, hasEdgeWorkerLabel := p.NodeAttributes.Labels[edgeWorkerLabel]
	if version == poolV1beta2 && (p.LabelEdgeWorkers || hasEdgeWorkerLabel) {
		return fmt.Errorf("OpenYurt 1.7 sets %s itself, and forbids others to change it. "+
			"Remove edge_worker_label, and do not set that label in node_labels", edgeWorkerLabel)
	}
	isDefaultPool := p.Name == "default-nodepool" || p.Name == "default-edge-nodepool"
	if version == poolV1alpha1 && isDefaultPool && !policy.Keep && !policy.IfExists.Shares() {
		return fmt.Errorf(`this version of OpenYurt does not allow the pool %s to be deleted, so a destroy would `+
			`fail. Set on_destroy = "keep", or if_exists = "use"`, p.Name)
	}
	return nil
}

// checkMembership fails if the changes are impossible, and warns if they restart containers.
func (p *Pool) checkMembership(scope *typed.Scope, facts PoolFacts, changes membershipDiff) error {
	departing := changes.departing()
	switch {
	case len(changes.missing) > 0:
		return typed.NotYet("there is no node %s. If another resource creates it, add depends_on",
			strings.Join(changes.missing, ", "))
	case facts.version == poolV1beta1 && len(departing) > 0:
		return fmt.Errorf("cannot take %s out of a pool: OpenYurt 1.4 to 1.6 never let a node leave its pool. "+
			"Delete the node and join it to the cluster again, or upgrade to OpenYurt 1.7",
			strings.Join(namesOf(departing), ", "))
	case facts.mayConvert():
		for _, warning := range p.conversionWarnings(changes) {
			scope.Warn(warning.Summary, "%s", warning.Detail)
		}
	}
	return nil
}

// conversionWarnings describes the nodes that OpenYurt 1.7 would convert to edge workers, or revert.
func (p *Pool) conversionWarnings(changes membershipDiff) (warnings []engine.Warning) {
	const unlessOff = "Unless its node conversion is off, OpenYurt 1.7 "
	converted := filter(changes.joining, func(node *unstructured.Unstructured) bool {
		return p.Type == EdgePool && !isEdgeWorker(node)
	})
	if len(converted) > 0 {
		warnings = append(warnings, engine.Warning{
			Summary: "Joining restarts containers",
			Detail:  unlessOff + "converts the nodes that join an Edge pool: " + describeConversion(namesOf(converted)),
		})
	}
	reverted := filter(changes.departing(), isEdgeWorker)
	if len(reverted) > 0 {
		warnings = append(warnings, engine.Warning{
			Summary: "Leaving restarts containers",
			Detail: unlessOff + "cordons an edge worker that leaves its pool, even for a moment, and reverts it to " +
				"an ordinary node. This affects " + strings.Join(namesOf(reverted), ", ") + ".",
		})
	}
	abandoned := filter(changes.leaving, func(node *unstructured.Unstructured) bool {
		return !isEdgeWorker(node) && hasFailed(node) && isCordoned(node)
	})
	if len(abandoned) > 0 {
		warnings = append(warnings, engine.Warning{
			Summary: "Leaving does not undo a failed conversion",
			Detail: "OpenYurt neither reverts nor uncordons " + strings.Join(namesOf(abandoned), ", ") + ". Check " +
				"whether the kubelet already uses YurtHub, and then run `kubectl uncordon`.",
		})
	}
	return warnings
}

func describeConversion(nodes []string) string {
	return "it cordons " + strings.Join(nodes, ", ") + ", points each kubelet at YurtHub, and restarts the containers."
}

// mayConvert reports whether OpenYurt converts nodes, or might.
func (f PoolFacts) mayConvert() bool { return f.version == poolV1beta2 && !isConversionOff(f.managers) }
