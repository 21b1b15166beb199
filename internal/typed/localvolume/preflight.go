package localvolume

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight finds the node's hostname label. It fails if the node does not exist, or if the volume holds
// the data of another PVC.
func (v *Volume) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	node, err := scope.GetDependency(ctx, object.ID{Kind: object.Node.Kind, Name: v.Node})
	if err != nil {
		return Facts{}, err
	}
	if err := v.checkBinding(ctx, scope); err != nil {
		return Facts{}, err
	}
	if !scope.Planning { // The host may not exist until the apply.
		if err := v.compareMachineIDs(ctx, scope, node); err != nil {
			return Facts{}, err
		}
	}
	return Facts{hostname: node.GetLabels()[corev1.LabelHostname]}, nil
}

// checkBinding fails if the apply would give one PVC's data to another PVC.
func (v *Volume) checkBinding(ctx context.Context, scope *typed.Scope) error {
	pv, err := scope.Get(ctx, v.Main())
	if err != nil || pv == nil || v.PVC == nil || scope.AllowDataLoss {
		return err
	}
	wasBound := object.String(pv.Object, "spec", "claimRef", "uid") != ""
	boundPVC := typed.BoundPVC(pv)
	if wasBound && boundPVC != v.PVC.PVCName {
		return typed.LosesData("claim", "%s holds the data of %s, and this change would give that data to %s",
			v.Main(), boundPVC.ID(), v.PVC.ID())
	}
	return nil
}

// compareMachineIDs warns if the host and the node appear to be different machines.
func (v *Volume) compareMachineIDs(ctx context.Context, scope *typed.Scope, node *unstructured.Unstructured) error {
	h, err := scope.Hosts(v.Host)
	if err != nil {
		return err
	}
	output, err := h.Run(ctx, remote.Command{
		Title:  "reading the machine ID",
		Script: "cat /etc/machine-id 2>/dev/null || true",
	})
	if err != nil {
		return err
	}
	hostID := strings.TrimSpace(output)
	nodeID := object.String(node.Object, "status", "nodeInfo", "machineID")
	if hostID != "" && nodeID != "" && hostID != nodeID {
		scope.Warn("The host may not be the node",
			"The host %s and the node %s have different machine IDs. The directory is created on the host, "+
				"but pods look for it on the node. Check that host and node name the same machine.", v.Host, v.Node)
	}
	return nil
}
