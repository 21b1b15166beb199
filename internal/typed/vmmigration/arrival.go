package vmmigration

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// awaitArrival waits for the instance's status, which lags behind a migration that has succeeded.
func (p *progress) awaitArrival(ctx context.Context) error {
	podIPs, err := p.readTargetPodIPs(ctx)
	if err != nil {
		return err
	}
	var node string
	err = p.scope.AwaitUnredacted(ctx, func(live *unstructured.Unstructured) readiness.Result {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if lag := describeLag(live, podIPs); lag != "" {
			return p.waiting(lag)
		}
		node = decodeInstance(live).Status.NodeName
		return readiness.Done
	}, p.instanceID())
	if err == nil {
		p.scope.Progressf("The VM runs on %s", node)
	}
	return err
}

// readTargetPodIPs returns none if the pod cannot be read.
func (m mover) readTargetPodIPs(ctx context.Context) (addresses []string, _ error) {
	instance, err := m.readInstance(ctx)
	if instance == nil || instance.Status.MigrationState == nil || instance.Status.MigrationState.TargetPod == "" {
		return nil, err
	}
	pod, err := typed.IgnoreForbidden(m.scope.Get(ctx, m.ID(object.Pod, instance.Status.MigrationState.TargetPod)))
	if pod == nil {
		return nil, err
	}
	for _, address := range typed.FromFields[corev1.Pod](pod.Object).Status.PodIPs {
		addresses = append(addresses, address.IP)
	}
	return addresses, nil
}

// describeLag says what a migrated instance still lacks, or returns "". A paused instance is never ready.
func describeLag(live *unstructured.Unstructured, podIPs []string) string {
	if len(readiness.TrueConditions(live, "Ready", "Paused")) == 0 {
		return "waiting for the VM to be ready on the other node"
	}
	if len(podIPs) > 0 && hasOldAddress(decodeInstance(live), podIPs) {
		return "waiting for the VM to have its new pod's address"
	}
	return ""
}

// hasOldAddress looks only behind masquerade, because a guest with another binding keeps its address. KubeVirt reports
// no address for a guest whose network is down.
func hasOldAddress(instance *virtv1.VirtualMachineInstance, podIPs []string) bool {
	for _, status := range instance.Status.Interfaces {
		isMasquerade := slices.ContainsFunc(instance.Spec.Domain.Devices.Interfaces, func(i virtv1.Interface) bool {
			return i.Name == status.Name && i.Masquerade != nil
		})
		if isMasquerade && status.IP != "" && !slices.Contains(podIPs, status.IP) {
			return true
		}
	}
	return false
}
