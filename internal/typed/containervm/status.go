package containervm

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

func (m *Machine) pods(ctx context.Context, scope *typed.Scope) ([]*unstructured.Unstructured, error) {
	return scope.List(ctx, object.Pod, kube.Query{Namespace: m.Namespace, LabelSelector: machineLabel + "=" + m.Name, FieldSelector: "status.phase=Running"})
}

// Observe implements typed.Reconciler.
func (m *Machine) Observe(ctx context.Context, scope *typed.Scope, main *unstructured.Unstructured) (status Status, findings []drift.Finding, err error) {
	if main != nil {
		status.ReadyReplicas = object.Integer(main.Object, "status", "readyReplicas")
	}
	var node string
	pods, podsErr := typed.IfAllowed(m.pods(ctx, scope))
	for _, pod := range pods {
		if pod.GetDeletionTimestamp() == nil {
			node = cmp.Or(node, object.Text(pod.Object, "spec", "nodeName"))
		}
	}
	var keyErr, endpointsErr error
	_, status.HostKey, keyErr = m.readHostKey(ctx, scope)
	status.Endpoints, endpointsErr = expose.Endpoints(ctx, scope, m.Meta, node)
	return status, nil, errors.Join(podsErr, keyErr, endpointsErr)
}

// Destroy implements typed.Reconciler. The home's claim waits for the pods by itself.
func (m *Machine) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }
