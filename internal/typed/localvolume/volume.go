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

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Volume implements typed.Design.
type Volume struct {
	typed.Meta
	Host, Node, Path string
	host.Access
	Capacity, Class string
	// Claim is nil for a volume that any claim of its class may take.
	Claim *Claim

	// Phase is what Inspect found.
	Phase string

	// hostname is the node's label, which the scheduler goes by. It need not be the node's name.
	hostname string
}

// Claim is the one that the volume is reserved for.
type Claim struct {
	typed.Claim
	Create bool
}

// Main implements typed.Design.
func (v *Volume) Main() object.ID { return v.ID(object.Volume, v.Name) }

// Survey implements typed.Design.
func (v *Volume) Survey(ctx context.Context, site *typed.Site) error {
	node, err := site.Get(ctx, object.ID{Kind: "Node", Name: v.Node})
	if node == nil {
		return cmp.Or(err, typed.NotYet("there is no node %s. If another resource makes it, take node from that", v.Node))
	}
	v.hostname = node.GetLabels()[corev1.LabelHostname]
	if err := v.checkClaim(ctx, site); err != nil || site.Planning {
		return err
	}
	h, err := site.Hosts(v.Host)
	if err != nil {
		return err
	}
	output, err := h.Run(ctx, remote.Command{Title: "reading the machine's id", Script: "cat /etc/machine-id 2>/dev/null || true"})
	if ours, its := strings.TrimSpace(output), object.Text(node.Object, "status", "nodeInfo", "machineID"); ours != "" && its != "" && ours != its {
		site.Warn("The host may not be the node", "%s and the node %s have different machine ids. Pods look for the directory on the node.", v.Host, v.Node)
	}
	return err
}

// checkClaim refuses to give one claim the data of another.
func (v *Volume) checkClaim(ctx context.Context, site *typed.Site) error {
	live, err := site.Get(ctx, v.Main())
	if live == nil || v.Claim == nil || site.AllowDataLoss || object.Text(live.Object, "spec", "claimRef", "uid") == "" {
		return err
	}
	if holder := typed.ClaimOn(live); holder != v.Claim.Claim {
		return typed.LosesData("claim", "%s holds the data of %s, which would lose it to %s", v.Main(), holder.ID(), v.Claim.ID())
	}
	return nil
}

// Declare implements typed.Design.
func (v *Volume) Declare(site *typed.Site, declaration *engine.Declaration) error {
	spec := typed.Fields{
		"capacity": typed.Fields{"storage": v.Capacity}, "accessModes": []string{"ReadWriteOnce"}, "storageClassName": typed.OrNil(v.Class),
		"persistentVolumeReclaimPolicy": "Retain", "local": typed.Fields{"path": v.Path},
		"nodeAffinity": corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{cmp.Or(v.hostname, v.Node)}}},
		}}}},
	}
	if v.Claim != nil {
		spec["claimRef"] = typed.Fields{"namespace": v.Claim.Namespace, "name": v.Claim.Name}
	}
	volume, err := v.MainDocument(typed.VolumeKind, typed.Fields{"spec": spec})
	declaration.Documents = append(declaration.Documents, volume)
	declaration.Before = func(ctx context.Context, _ engine.Result) error {
		h, err := site.Hosts(v.Host)
		if err != nil {
			return err
		}
		return host.Converge(ctx, h, host.Directory(v.Path, v.Access))
	}
	declaration.Then = func(ctx context.Context, result engine.Result) error { return v.bind(ctx, site, result.Live[v.Main()]) }
	if err != nil || v.Claim == nil || !v.Claim.Create {
		return err
	}
	claim, err := typed.Document(typed.ClaimKind, v.Claim.Namespace, v.Claim.Name, typed.Fields{"spec": typed.Fields{
		"volumeName": v.Name, "storageClassName": v.Class, "accessModes": object.Field(volume.Object.Object, "spec", "accessModes"),
		"resources": typed.Fields{"requests": typed.Fields{"storage": v.Capacity}},
	}})
	declaration.Documents = append(declaration.Documents, claim)
	// No driver could resize it, and the directory is as large as its disk anyway.
	declaration.Ignore = append(declaration.Ignore, engine.Ignore{Object: new(v.Claim.ID()), Path: object.MustParsePath(".spec.resources")})
	return err
}

func (v *Volume) bind(ctx context.Context, site *typed.Site, live *unstructured.Unstructured) error {
	if v.Claim == nil {
		return nil
	}
	if !site.Shares(live) {
		if err := site.Rebind(ctx, v.Name, v.Claim.ID()); err != nil {
			return err
		}
	}
	if !v.Claim.Create || !site.Wait {
		return nil
	}
	return site.AwaitOpenly(ctx, readiness.Of, v.Claim.ID())
}

// Inspect implements typed.Design.
func (v *Volume) Inspect(ctx context.Context, site *typed.Site, main *unstructured.Unstructured) (drift []string, err error) {
	if main != nil {
		if v.Phase = object.Text(main.Object, "status", "phase"); v.Claim != nil && typed.IsReleased(main) && !site.Shares(main) {
			drift = append(drift, fmt.Sprintf("%s: still held for a claim that was deleted", v.Main()))
		}
	}
	h, err := site.Hosts(v.Host)
	switch {
	case errors.Is(err, remote.ErrGone) || (err != nil && site.Inventory.IsImported()): // An import only guesses the host.
		return drift, nil
	case errors.Is(err, remote.ErrUnknown):
		return append(drift, err.Error()), nil
	case err != nil:
		return nil, err
	}
	lines, err := host.Drift(remote.Briefly(ctx), h, host.Directory(v.Path, v.Access))
	return append(drift, lines...), err
}

// Destroy implements typed.Design. A volume that is deleted while bound would linger, and could not be taken back.
func (v *Volume) Destroy(ctx context.Context, site *typed.Site) error {
	live, err := site.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	if site.WillDelete(live) && object.Text(live.Object, "status", "phase") == "Bound" {
		claim, err := site.Get(ctx, typed.ClaimOn(live).ID())
		if err != nil {
			return err
		}
		if claim != nil && claim.GetDeletionTimestamp() == nil && !site.WillDelete(claim) {
			return fmt.Errorf(`nothing was deleted, as %s is bound to %s. Delete that first, or set on_destroy = "keep"`, v.Main(), object.IDOf(claim))
		}
	}
	if err := site.Remove(ctx, object.Claim); err != nil {
		return err
	}
	return site.Remove(ctx, object.Volume)
}
