package containervm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// Importer finds the machines that a resource of this type has made.
var Importer = typed.Importer[*Machine]{Kinds: []schema.GroupKind{object.Deployment}, Accepts: isMachine, Import: importMachine}

func isMachine(deployment *unstructured.Unstructured) bool {
	return object.Text(deployment.Object, "spec", "selector", "matchLabels", machineLabel) == deployment.GetName()
}

func importMachine(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Machine, inventory.Inventory, error) {
	m := &Machine{Meta: meta}
	live, err := scope.Existing(ctx, m.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	if !isMachine(live) {
		return nil, inventory.Inventory{}, fmt.Errorf("%s is not a container VM, and its selector cannot change", m.Main())
	}
	m.Replicas = object.Integer(live.Object, "spec", "replicas")
	m.readPod(typed.As[appsv1.Deployment](live.Object).Spec.Template)

	secret, secretErr := scope.OurWork(ctx, m.secretID())
	if secret != nil {
		m.Keys = strings.FieldsFunc(object.SecretData(secret)["authorized_keys"], func(r rune) bool { return r == '\n' })
	}
	service, serviceErr := scope.OurWork(ctx, expose.ID(meta))
	if service != nil {
		m.Service = expose.Read(service)
	}
	home, homeErr := scope.OurWork(ctx, m.homeID())
	if home == nil || m.Home == nil || m.Home.Claim != home.GetName() {
		home = nil
	} else {
		spec := object.Map(ssa.Extract(home).Object, "spec")
		m.Home = &Home{Capacity: object.Text(spec, "resources", "requests", "storage"), Class: object.Text(spec, "storageClassName"), Volume: object.Text(spec, "volumeName")}
	}
	parts := slices.DeleteFunc([]*unstructured.Unstructured{secret, service, home}, func(part *unstructured.Unstructured) bool { return part == nil })
	return m, scope.Import(live, parts...), cmp.Or(secretErr, serviceErr, homeErr)
}

// readPod is the inverse of pod.
func (m *Machine) readPod(template corev1.PodTemplateSpec) {
	pod, container := template.Spec, template.Spec.Containers[0]
	m.Image, m.Resources, m.Version = container.Image, container.Resources, template.Annotations[passwordAnnotation]
	m.Placement = typed.PlacementOf(pod.NodeSelector, pod.Tolerations)
	if pod.DNSPolicy == corev1.DNSNone {
		m.DNSServers = pod.DNSConfig.Nameservers
	}
	for _, variable := range container.Env {
		switch variable.Name {
		case "VM_USER":
			m.User = variable.Value
		case "VM_SUDO":
			m.Sudo = variable.Value == "true"
		}
	}
	for _, volume := range pod.Volumes {
		if volume.Name == "home" && volume.PersistentVolumeClaim != nil {
			m.Home = &Home{Claim: volume.PersistentVolumeClaim.ClaimName}
		}
	}
}
