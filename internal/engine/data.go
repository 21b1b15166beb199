package engine

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

type holding int

const (
	holdsNothing holding = iota
	// holdsObjects is for what takes other objects with it. A new one is empty.
	holdsObjects
	// holdsDisks is for what may have data as soon as it exists.
	holdsDisks
)

var dataKinds = map[string]holding{
	"Namespace": holdsObjects,
	"CustomResourceDefinition.apiextensions.k8s.io": holdsObjects,
	"KubeVirt.kubevirt.io":                          holdsObjects,
	"CDI.cdi.kubevirt.io":                           holdsObjects,

	"PersistentVolume":           holdsDisks,
	"PersistentVolumeClaim":      holdsDisks,
	"DataVolume.cdi.kubevirt.io": holdsDisks,
	"JivaVolume.openebs.io":      holdsDisks,
	"VirtualMachine.kubevirt.io": holdsDisks,
}

// HoldsData reports whether deleting the object deletes data.
func HoldsData(u *unstructured.Unstructured) bool {
	return dataKinds[u.GroupVersionKind().GroupKind().String()] != holdsNothing || takesClaimsAlong(u)
}

func takesClaimsAlong(u *unstructured.Unstructured) bool {
	return hasClaimTemplates(u) && object.Text(u.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// makesDisks reports whether creating the object creates a volume or a VM.
func makesDisks(u *unstructured.Unstructured) bool {
	return dataKinds[u.GroupVersionKind().GroupKind().String()] == holdsDisks || hasClaimTemplates(u)
}

func hasClaimTemplates(u *unstructured.Unstructured) bool {
	return len(object.Maps(u.Object, "spec", "volumeClaimTemplates")) > 0
}

// DataLossError refuses a change that would delete objects that hold data.
type DataLossError struct {
	// Change completes "… would", such as "delete".
	Change  string
	Objects []object.ID
	Advice  string
}

func (e *DataLossError) Error() string {
	return fmt.Sprintf("this would %s %s, and the data in it would be lost. If that is meant, set allow_data_loss = true. %s",
		e.Change, object.Enumerate(e.Objects), e.Advice)
}

func (r *run) wouldLoseData(u *unstructured.Unstructured) bool {
	return (r.holdsData || HoldsData(u)) && !r.isKeptByPartner(u)
}

func (p *Plan) guardPrune() error {
	isAllNew := !slices.ContainsFunc(p.items, func(it *item) bool { return it.previous != nil })
	for _, id := range p.pruned {
		if p.prior.Records[id].Imported && isAllNew && !p.declaration.Keep {
			return fmt.Errorf("%s was imported or moved, but the configuration declares only %s, so the apply would delete it. "+
				"Check its name and namespace", id, object.Enumerate(p.IDs()))
		}
	}
	doomed := p.prior.holdingData(p.pruned)
	if len(doomed) == 0 || p.declaration.Keep || p.declaration.AllowDataLoss {
		return nil
	}
	return &DataLossError{"delete", doomed, `To let go of it instead, set on_destroy = "keep" for this apply.`}
}

// GuardMove refuses to replace a resource, so as to move or rename it, if it holds data.
func (i Inventory) GuardMove() error {
	if doomed := i.holdingData(i.IDs()); len(doomed) > 0 {
		return &DataLossError{"replace the resource by deleting", doomed, `To leave it behind, first apply on_destroy = "keep".`}
	}
	return nil
}

func (i Inventory) holdingData(ids []object.ID) []object.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool {
		return !i.Records[id].HoldsData || i.Records[id].Mode != Owned
	})
}
