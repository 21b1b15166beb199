package localvolume

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Importer imports and lists local PersistentVolumes.
var Importer = typed.Importer[*Volume]{
	Kinds:         []schema.GroupKind{object.PV},
	ClusterScoped: true,
	Accepts:       isLocal,
	Import:        importVolume,
}

var hostnamePath = object.MustParsePath(
	".spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values[0]")

func isLocal(pv *unstructured.Unstructured) bool {
	return object.String(pv.Object, "spec", "local", "path") != ""
}

// importVolume adopts the PersistentVolume, but not its PVC.
func importVolume(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Volume, inventory.Inventory, error) {
	pv, err := scope.GetExisting(ctx, meta.ID(object.PV, meta.Name))
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	if !isLocal(pv) {
		return nil, inventory.Inventory{}, fmt.Errorf("%s is not a local volume, because it has no spec.local. "+
			"Import it as a kubewright_blueprint_resource instead", object.IDOf(pv))
	}
	node, err := nodeOf(ctx, scope, pv)
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	v := &Volume{
		Meta:         meta,
		Host:         node, // The cluster does not record the host's name, so this is a guess.
		Node:         node,
		Path:         object.String(pv.Object, "spec", "local", "path"),
		Capacity:     object.String(pv.Object, "spec", "capacity", "storage"),
		StorageClass: object.String(pv.Object, "spec", "storageClassName"),
	}
	if pvc := typed.BoundPVC(pv); pvc.Name != "" {
		v.PVC = &PVC{PVCName: pvc}
	}
	return v, scope.Import(pv), nil
}

// nodeOf returns the name of the node that the volume's affinity selects. It returns the hostname in the
// affinity if it finds no such node.
func nodeOf(ctx context.Context, scope *typed.Scope, pv *unstructured.Unstructured) (string, error) {
	hostname, _ := hostnamePath.Read(pv) // If the affinity has another form, the user must set node.
	selector := labels.Set{corev1.LabelHostname: hostname}.String()
	query := kube.ListOptions{LabelSelector: selector, MetadataOnly: true}
	nodes, err := typed.IgnoreForbidden(scope.List(ctx, object.Node, query))
	if len(nodes) == 0 {
		return hostname, err
	}
	return nodes[len(nodes)-1].GetName(), nil
}
