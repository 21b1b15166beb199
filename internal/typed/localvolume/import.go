package localvolume

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Catalog finds existing volumes.
var Catalog = typed.Catalog[*Volume]{Kinds: []schema.GroupKind{object.Volume}, ClusterWide: true, Accepts: isLocal, Import: importVolume}

func isLocal(volume *unstructured.Unstructured) bool {
	return object.Text(volume.Object, "spec", "local", "path") != ""
}

// importVolume leaves its claim whose it is. No object tells the host, so it guesses the node's name.
func importVolume(ctx context.Context, site *typed.Site, meta typed.Meta) (*Volume, engine.Inventory, error) {
	v := &Volume{Meta: meta}
	live, err := site.Existing(ctx, v.Main())
	if err != nil {
		return nil, engine.Inventory{}, err
	}
	if !isLocal(live) {
		return nil, engine.Inventory{}, fmt.Errorf("%s is not a local volume", v.Main())
	}
	spec := object.Map(live.Object, "spec")
	v.Path, v.Capacity, v.Class = object.Text(spec, "local", "path"), object.Text(spec, "capacity", "storage"), object.Text(spec, "storageClassName")
	if claim := typed.ClaimOn(live); claim.Name != "" {
		v.Claim = &Claim{Claim: claim}
	}
	hostname, _ := hostnamePath.Read(live)
	nodes, err := typed.IfAllowed(site.List(ctx, object.Node, kube.Query{LabelSelector: labels.Set{corev1.LabelHostname: hostname}.String(), MetadataOnly: true}))
	for _, node := range nodes {
		v.Node = node.GetName()
	}
	v.Node = cmp.Or(v.Node, hostname)
	v.Host = v.Node
	return v, engine.Imported(live), err
}

var hostnamePath = object.MustParsePath(".spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values[0]")
