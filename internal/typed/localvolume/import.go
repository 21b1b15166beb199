package localvolume

import (
	"cmp"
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

// Importer finds existing volumes.
var Importer = typed.Importer[*Volume]{Kinds: []schema.GroupKind{object.Volume}, ClusterScoped: true, Accepts: isLocal, Import: importVolume}

func isLocal(volume *unstructured.Unstructured) bool {
	return object.Text(volume.Object, "spec", "local", "path") != ""
}

// importVolume leaves its claim whose it is. No object tells the host, so it guesses the node's name.
func importVolume(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Volume, inventory.Inventory, error) {
	v := &Volume{Meta: meta}
	live, err := scope.Existing(ctx, v.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	if !isLocal(live) {
		return nil, inventory.Inventory{}, fmt.Errorf("%s is not a local volume", v.Main())
	}
	spec := object.Map(live.Object, "spec")
	v.Path, v.Capacity, v.Class = object.Text(spec, "local", "path"), object.Text(spec, "capacity", "storage"), object.Text(spec, "storageClassName")
	if claim := typed.ClaimOn(live); claim.Name != "" {
		v.Claim = &Claim{Claim: claim}
	}
	hostname, _ := hostnamePath.Read(live)
	nodes, err := typed.IfAllowed(scope.List(ctx, object.Node, kube.Query{LabelSelector: labels.Set{corev1.LabelHostname: hostname}.String(), MetadataOnly: true}))
	for _, node := range nodes {
		v.Node = node.GetName()
	}
	v.Node = cmp.Or(v.Node, hostname)
	v.Host = v.Node
	return v, scope.Import(live), err
}

var hostnamePath = object.MustParsePath(".spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values[0]")
