// Package localvolume keeps a directory on a host, and the PersistentVolume by which pods on that
// node use it. The directory is never deleted.
package localvolume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Volume implements typed.Reconciler.
type Volume struct {
	typed.Meta
	Host, Node, Path string
	host.Access
	Capacity, Class string
	// Claim is nil for a volume that any claim of its class may take.
	Claim *Claim
}

// Status is the PersistentVolume's phase.
type Status string

var _ typed.PreApplier[Facts] = (*Volume)(nil)

// Facts are what Preflight finds.
type Facts struct {
	// hostname is the node's label, which the scheduler goes by. It need not be the node's name.
	hostname string
}

// Claim is the one that the volume is reserved for.
type Claim struct {
	typed.Claim
	Create bool
}

// Main implements typed.Reconciler.
func (v *Volume) Main() object.ID { return v.ID(object.Volume, v.Name) }

// Preflight implements typed.Reconciler.
func (v *Volume) Preflight(ctx context.Context, scope *typed.Scope) (facts Facts, _ error) {
	node, err := scope.Get(ctx, object.ID{Kind: "Node", Name: v.Node})
	if node == nil {
		return facts, cmp.Or(err, typed.NotYet("there is no node %s. If another resource makes it, take node from that", v.Node))
	}
	facts.hostname = node.GetLabels()[corev1.LabelHostname]
	if err := v.checkClaim(ctx, scope); err != nil || scope.Planning {
		return facts, err
	}
	h, err := scope.Hosts(v.Host)
	if err != nil {
		return facts, err
	}
	output, err := h.Run(ctx, remote.Command{Title: "reading the machine's id", Script: "cat /etc/machine-id 2>/dev/null || true"})
	if ours, its := strings.TrimSpace(output), object.Text(node.Object, "status", "nodeInfo", "machineID"); ours != "" && its != "" && ours != its {
		scope.Warn("The host may not be the node", "%s and the node %s have different machine ids. Pods look for the directory on the node.", v.Host, v.Node)
	}
	return facts, err
}

// checkClaim refuses to give one claim the data of another.
func (v *Volume) checkClaim(ctx context.Context, scope *typed.Scope) error {
	live, err := scope.Get(ctx, v.Main())
	if live == nil || v.Claim == nil || scope.AllowDataLoss || object.Text(live.Object, "spec", "claimRef", "uid") == "" {
		return err
	}
	if holder := typed.ClaimOn(live); holder != v.Claim.Claim {
		return typed.LosesData("claim", "%s holds the data of %s, which would lose it to %s", v.Main(), holder.ID(), v.Claim.ID())
	}
	return nil
}

// Build implements typed.Reconciler.
func (v *Volume) Build(facts Facts) (typed.Desired, error) {
	spec := typed.Fields{
		"capacity": typed.Fields{"storage": v.Capacity}, "accessModes": []string{"ReadWriteOnce"}, "storageClassName": typed.OrNil(v.Class),
		"persistentVolumeReclaimPolicy": "Retain", "local": typed.Fields{"path": v.Path},
		"nodeAffinity": corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{cmp.Or(facts.hostname, v.Node)}}},
		}}}},
	}
	if v.Claim != nil {
		spec["claimRef"] = typed.Fields{"namespace": v.Claim.Namespace, "name": v.Claim.Name}
	}
	volume, err := v.MainDocument(typed.VolumeKind, typed.Fields{"spec": spec})
	desired := typed.Desired{Main: v.Main(), Objects: engine.Objects(volume)}
	if err != nil || v.Claim == nil || !v.Claim.Create {
		return desired, err
	}
	claim, err := typed.Document(typed.ClaimKind, v.Claim.Namespace, v.Claim.Name, typed.Fields{"spec": typed.Fields{
		"volumeName": v.Name, "storageClassName": v.Class, "accessModes": object.Field(volume.Object.Object, "spec", "accessModes"),
		"resources": typed.Fields{"requests": typed.Fields{"storage": v.Capacity}},
	}})
	desired.Objects = append(desired.Objects, engine.Object{Document: claim})
	// No driver could resize it, and the directory is as large as its disk anyway.
	desired.IgnoreFields(v.Claim.ID(), ".spec.resources")
	return desired, err
}

// PreApply implements typed.PreApplier. It creates the directory.
func (v *Volume) PreApply(ctx context.Context, scope *typed.Scope, _ Facts, _ engine.Snapshot) error {
	h, err := scope.Hosts(v.Host)
	if err != nil {
		return err
	}
	return host.Converge(ctx, h, host.Directory(v.Path, v.Access))
}

// PostApply implements typed.Reconciler. It binds the PVC.
func (v *Volume) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	if v.Claim == nil {
		return nil
	}
	if !scope.Shares(live[v.Main()]) {
		if err := scope.Rebind(ctx, v.Name, v.Claim.ID()); err != nil {
			return err
		}
	}
	if !v.Claim.Create || !scope.Wait {
		return nil
	}
	return scope.AwaitOpenly(ctx, readiness.Of, v.Claim.ID())
}

// Observe implements typed.Reconciler.
func (v *Volume) Observe(ctx context.Context, scope *typed.Scope, main *unstructured.Unstructured) (status Status, findings []drift.Finding, err error) {
	if main != nil {
		if status = Status(object.Text(main.Object, "status", "phase")); v.Claim != nil && typed.IsReleased(main) && !scope.Shares(main) {
			findings = append(findings, drift.Problemf(v.Main(), "still held for a claim that was deleted"))
		}
	}
	h, err := scope.Hosts(v.Host)
	switch {
	case errors.Is(err, remote.ErrGone) || (err != nil && scope.Inventory.IsImported()): // An import only guesses the host.
		return status, findings, nil
	case errors.Is(err, remote.ErrUnknown):
		return status, append(findings, drift.Finding{Problem: err.Error()}), nil
	case err != nil:
		return status, nil, err
	}
	lines, err := host.Drift(remote.Briefly(ctx), h, host.Directory(v.Path, v.Access))
	for _, line := range lines {
		findings = append(findings, drift.Finding{Problem: line})
	}
	return status, findings, err
}

// Destroy implements typed.Reconciler. A volume that is deleted while bound would linger, and could not be taken back.
func (v *Volume) Destroy(ctx context.Context, scope *typed.Scope) error {
	live, err := scope.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	if scope.WillDelete(live) && object.Text(live.Object, "status", "phase") == "Bound" {
		claim, err := scope.Get(ctx, typed.ClaimOn(live).ID())
		if err != nil {
			return err
		}
		if claim != nil && claim.GetDeletionTimestamp() == nil && !scope.WillDelete(claim) {
			return fmt.Errorf(`nothing was deleted, as %s is bound to %s. Delete that first, or set on_destroy = "keep"`, v.Main(), object.IDOf(claim))
		}
	}
	if err := scope.Remove(ctx, object.Claim); err != nil {
		return err
	}
	return scope.Remove(ctx, object.Volume)
}
