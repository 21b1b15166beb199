package containervm

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

func (m *Machine) pods(ctx context.Context, site *typed.Site) ([]*unstructured.Unstructured, error) {
	return site.List(ctx, object.Pod, kube.Query{Namespace: m.Namespace, LabelSelector: machineLabel + "=" + m.Name, FieldSelector: "status.phase=Running"})
}

// Inspect implements typed.Design.
func (m *Machine) Inspect(ctx context.Context, site *typed.Site, main *unstructured.Unstructured) (drift []string, err error) {
	if main != nil {
		m.ReadyReplicas = object.Integer(main.Object, "status", "readyReplicas")
	}
	var node string
	pods, podsErr := typed.IfAllowed(m.pods(ctx, site))
	for _, pod := range pods {
		if pod.GetDeletionTimestamp() == nil {
			node = cmp.Or(node, object.Text(pod.Object, "spec", "nodeName"))
		}
	}
	var keyErr, endpointsErr error
	_, m.HostKey, keyErr = m.readHostKey(ctx, site)
	m.Endpoints, endpointsErr = expose.Endpoints(ctx, site, m.Meta, node)
	return nil, errors.Join(podsErr, keyErr, endpointsErr)
}

// Destroy implements typed.Design. The home's claim waits for the pods by itself.
func (m *Machine) Destroy(ctx context.Context, site *typed.Site) error { return site.Remove(ctx) }
