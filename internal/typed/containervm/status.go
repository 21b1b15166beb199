package containervm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// noSSHDExitCode is the code with which boot.sh exits if the image has no sshd.
const noSSHDExitCode = 71

// Status is the observed state of a container VM.
type Status struct {
	// HostKey is the public host key, in the format of a .pub file.
	HostKey       string
	Endpoints     []expose.Endpoint
	ReadyReplicas int64
}

// Observe implements typed.Reconciler.
func (v *VM) Observe(
	ctx context.Context, scope *typed.Scope, deployment *unstructured.Unstructured,
) (Status, []drift.Finding, error) {
	pods, podsErr := typed.IgnoreForbidden(v.runningPods(ctx, scope))
	key, keyErr := v.readHostKey(ctx, scope)
	endpoints, endpointsErr := expose.ReadEndpoints(ctx, scope, v.Meta, currentNode(pods))
	status := Status{HostKey: key.public, Endpoints: endpoints}
	if deployment != nil {
		status.ReadyReplicas = object.Int64(deployment.Object, "status", "readyReplicas")
	}
	return status, nil, errors.Join(podsErr, keyErr, endpointsErr)
}

// runningPods lists the pods in the phase Running, which includes pods whose container keeps crashing.
func (v *VM) runningPods(ctx context.Context, scope *typed.Scope) ([]*unstructured.Unstructured, error) {
	return scope.List(ctx, object.Pod, kube.ListOptions{
		Namespace:     v.Namespace,
		LabelSelector: vmLabel + "=" + v.Name,
		FieldSelector: "status.phase=Running",
	})
}

// currentNode returns the node of the first pod that is not terminating, or "".
func currentNode(pods []*unstructured.Unstructured) string {
	for _, pod := range pods {
		if !object.IsTerminating(pod) {
			return object.String(pod.Object, "spec", "nodeName")
		}
	}
	return ""
}

// explain adds the likely cause to the error of a failed wait for the Deployment.
func (v *VM) explain(ctx context.Context, scope *typed.Scope, err error) error {
	brief, cancel := typed.ExplainContext(ctx)
	defer cancel()
	pods, _ := v.runningPods(brief, scope)
	if slices.ContainsFunc(pods, lacksSSHD) {
		return fmt.Errorf("%w\n\nThe image has no sshd. Use an image that includes the OpenSSH server", err)
	}
	// A pending pod says only that some PVC is unbound. The PVC says why.
	return fmt.Errorf("%w%s", err, scope.Explain(ctx, v.homePVCID()))
}

// lacksSSHD reports whether a current pod is not ready, and its container last exited with noSSHDExitCode.
func lacksSSHD(live *unstructured.Unstructured) bool {
	pod := typed.FromFields[corev1.Pod](live.Object)
	if pod.DeletionTimestamp != nil {
		return false
	}
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		return !status.Ready && exit != nil && exit.ExitCode == noSSHDExitCode
	})
}
