package jiva

import (
	"context"
	"net"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Observe reports drift if the operator ignores the volume, or if an expansion has not finished. A lost replica
// is not drift, because an apply could not restore it.
func (v *Volume) Observe(
	ctx context.Context, scope *typed.Scope, live *unstructured.Unstructured,
) (Status, []drift.Finding, error) {
	if live == nil {
		return Status{}, nil, nil
	}
	var findings []drift.Finding
	version, err := operatorVersion(ctx, scope, live.GetAnnotations()[pinAnnotation], live)
	if err == nil && version != versionOf(live) && !scope.IsBorrowed(live) {
		findings = append(findings, drift.Problemf(v.Main(),
			"the operator %s ignores it, because it names version %s", version, versionOf(live)))
	}
	if volumeCapacity(live) < v.Capacity {
		findings = append(findings, drift.Problemf(v.Main(), "it has not grown from %s yet", volumeCapacity(live)))
	}
	return statusOf(live), findings, err
}

func statusOf(volume *unstructured.Unstructured) Status {
	target := object.Map(volume.Object, "spec", "iscsiSpec")
	status := Status{
		Version:       versionOf(volume),
		Phase:         phaseOf(volume),
		IQN:           object.String(target, "iqn"),
		ReadyReplicas: readyReplicas(volume),
	}
	if address := object.String(target, "targetIP"); address != "" {
		port := strconv.FormatInt(object.Int64(target, "targetPort"), 10)
		status.TargetPortal = net.JoinHostPort(address, port)
	}
	return status
}

func phaseOf(live *unstructured.Unstructured) string {
	return object.String(live.Object, "status", "phase")
}

// isBootstrapped reports whether the operator has created the volume's pods. Until then, it copies the policy
// into the volume on every reconcile. Afterwards, it never reads the policy again.
func isBootstrapped(volume *unstructured.Unstructured) bool {
	phase := phaseOf(volume)
	return phase != "" && phase != "Pending" && phase != "Failed"
}

func replicationFactor(volume *unstructured.Unstructured) int64 {
	return object.Int64(volume.Object, "spec", "policy", "target", "replicationFactor")
}

func replicaClassOf(volume *unstructured.Unstructured) string {
	return object.String(volume.Object, "spec", "policy", "replicaSC")
}

func readyReplicas(volume *unstructured.Unstructured) int64 {
	var count int64
	for _, replica := range object.Maps(volume.Object, "status", "replicaStatus") {
		if replica["mode"] == "RW" {
			count++
		}
	}
	return count
}
