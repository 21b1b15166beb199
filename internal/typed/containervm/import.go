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

// Importer finds the container VMs that this provider created.
var Importer = typed.Importer[*VM]{
	Kinds:   []schema.GroupKind{object.Deployment},
	Accepts: isContainerVM,
	Import:  importVM,
}

func isContainerVM(deployment *unstructured.Unstructured) bool {
	return object.String(deployment.Object, "spec", "selector", "matchLabels", vmLabel) == deployment.GetName()
}

func importVM(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*VM, inventory.Inventory, error) {
	deployment, err := scope.GetExisting(ctx, meta.ID(object.Deployment, meta.Name))
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	v, err := parseDeployment(meta, deployment)
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	var others []*unstructured.Unstructured
	secret, secretErr := scope.GetIfApplied(ctx, v.secretID())
	if secret != nil {
		keys := object.SecretData(secret)[authorizedKeysFile]
		v.AuthorizedKeys = strings.FieldsFunc(keys, func(r rune) bool { return r == '\n' })
		others = append(others, secret)
	}
	service, serviceErr := scope.GetIfApplied(ctx, expose.ID(meta))
	if service != nil {
		v.Service = expose.Parse(service)
		others = append(others, service)
	}
	pvc, pvcErr := scope.GetIfApplied(ctx, v.homePVCID())
	if pvc != nil && v.Home != nil && v.Home.PVC == pvc.GetName() {
		v.Home = parseHomePVC(pvc)
		others = append(others, pvc)
	}
	return v, scope.Import(deployment, others...), cmp.Or(secretErr, serviceErr, pvcErr)
}

// parseDeployment is the inverse of deployment. It describes any home directory as an existing PVC.
func parseDeployment(meta typed.Meta, live *unstructured.Unstructured) (*VM, error) {
	if !isContainerVM(live) {
		return nil, fmt.Errorf("%s is not a container VM, and cannot be converted because its selector is immutable. "+
			"Import it as a kubewright_blueprint_resource instead", object.IDOf(live))
	}
	template := typed.FromFields[appsv1.Deployment](live.Object).Spec.Template
	pod := template.Spec
	container := pod.Containers[0]
	v := &VM{
		Meta:             meta,
		Placement:        typed.PlacementOf(pod.NodeSelector, pod.Tolerations),
		Image:            container.Image,
		Resources:        container.Resources,
		Replicas:         object.Int64(live.Object, "spec", "replicas"),
		User:             envValue(container, userVariable),
		Sudo:             envValue(container, sudoVariable) == "true",
		WriteOnlyVersion: template.Annotations[passwordAnnotation],
	}
	if pod.DNSPolicy == corev1.DNSNone {
		v.DNSServers = pod.DNSConfig.Nameservers
	}
	for _, volume := range pod.Volumes {
		if volume.Name == homeVolume && volume.PersistentVolumeClaim != nil {
			v.Home = &Home{PVC: volume.PersistentVolumeClaim.ClaimName}
		}
	}
	return v, nil
}

// envValue returns the last value of a variable, which is the value that the container sees.
func envValue(container corev1.Container, name string) string {
	for _, variable := range slices.Backward(container.Env) {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// parseHomePVC is the inverse of homePVC. It omits the values that the cluster filled in.
func parseHomePVC(pvc *unstructured.Unstructured) *Home {
	spec := object.Map(ssa.Extract(pvc).Object, "spec")
	return &Home{
		Capacity:     object.String(spec, "resources", "requests", "storage"),
		StorageClass: object.String(spec, "storageClassName"),
		VolumeName:   object.String(spec, "volumeName"),
	}
}
