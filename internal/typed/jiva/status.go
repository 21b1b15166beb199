package jiva

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Status is what the operator says of a volume.
type Status struct {
	Version, Phase, TargetPortal, IQN string
	ReadyReplicas                     int64
}

func phaseOf(volume *unstructured.Unstructured) string {
	return object.Text(volume.Object, "status", "phase")
}

func factorOf(volume *unstructured.Unstructured) int64 {
	return object.Integer(volume.Object, "spec", "policy", "target", "replicationFactor")
}

// isBootstrapped is false while the operator still copies the policy into the volume on each pass.
func isBootstrapped(volume *unstructured.Unstructured) bool {
	phase := phaseOf(volume)
	return phase != "" && phase != "Pending" && phase != "Failed"
}

func readyReplicas(volume *unstructured.Unstructured) (count int64) {
	for _, replica := range object.Maps(volume.Object, "status", "replicaStatus") {
		if replica["mode"] == "RW" {
			count++
		}
	}
	return count
}

// isMountable never gives up: the operator tries a failed bootstrap again.
func isMountable(volume *unstructured.Unstructured) readiness.Verdict {
	switch phase, mode := phaseOf(volume), object.Text(volume.Object, "status", "status"); {
	case phase == "":
		return readiness.Waiting("it has no status. The operator is not running, or is not version %s: it ignores a volume whose "+
			"versionDetails name another. Set operator_version if that is wrong", versionOf(volume))
	case phase != "Ready" || mode != "RW":
		return readiness.Waiting("its phase is %s, and its target's mode is %s", phase, cmp.Or(mode, "not known"))
	default:
		return readiness.Done
	}
}

// isReplicated goes by the counts, as Ready may be from before a replica was added.
func isReplicated(factor int64) readiness.Rule {
	return func(volume *unstructured.Unstructured) readiness.Verdict {
		verdict, ready := isMountable(volume), readyReplicas(volume)
		if verdict.State == readiness.Ready && (factorOf(volume) < factor || ready < factorOf(volume) || object.Integer(volume.Object, "status", "replicaCount") != ready) {
			return readiness.Waiting("%d of %d replicas are in sync", ready, max(factor, factorOf(volume)))
		}
		return verdict
	}
}

// Observe implements typed.Reconciler. A lost replica is no drift: no apply would bring it back.
func (v *Volume) Observe(ctx context.Context, scope *typed.Scope, main *unstructured.Unstructured) (status Status, findings []drift.Finding, err error) {
	if main == nil {
		return status, nil, nil
	}
	target := object.Map(main.Object, "spec", "iscsiSpec")
	status = Status{Version: versionOf(main), Phase: phaseOf(main), IQN: object.Text(target, "iqn"), ReadyReplicas: readyReplicas(main)}
	if address := object.Text(target, "targetIP"); address != "" {
		status.TargetPortal = net.JoinHostPort(address, strconv.FormatInt(object.Integer(target, "targetPort"), 10))
	}
	version, err := findVersion(ctx, scope, main.GetAnnotations()[pinAnnotation], main)
	if err == nil && version != versionOf(main) && !scope.Shares(main) {
		findings = append(findings, drift.Problemf(v.Main(), "the operator %s ignores it, as it names version %s", version, versionOf(main)))
	}
	if has := capacityAt(main.Object, "spec", "capacity"); has < v.Capacity {
		findings = append(findings, drift.Problemf(v.Main(), "it has not grown from %s yet", has))
	}
	return status, findings, err
}
