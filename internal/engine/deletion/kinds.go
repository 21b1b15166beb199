package deletion

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// DataKinds lists the custom kinds whose deletion loses data. The zero value knows only the built-in kinds.
type DataKinds struct {
	// Volumes are kinds that may hold data as soon as they exist, as a PVC does.
	Volumes []schema.GroupKind
	// Installations are kinds whose deletion makes an operator delete its CRDs, and so all of their objects.
	Installations []schema.GroupKind
}

// IsContainer reports whether objects of the kind contain other objects, as a Namespace or a CRD does.
func IsContainer(kind schema.GroupKind) bool { return kind == object.Namespace || kind == object.CRD }

func (k DataKinds) isVolume(kind schema.GroupKind) bool {
	return kind == object.PV || kind == object.PVC || slices.Contains(k.Volumes, kind)
}

// KindHoldsData reports whether deleting any object of the kind deletes data.
func (k DataKinds) KindHoldsData(kind schema.GroupKind) bool {
	return IsContainer(kind) || k.isVolume(kind) || slices.Contains(k.Installations, kind)
}

// HoldsData reports whether deleting the object deletes data, judging by the object alone.
func (k DataKinds) HoldsData(u *unstructured.Unstructured) bool {
	return k.KindHoldsData(kindOf(u)) || DeletesItsPVCs(u)
}

// CreatesVolumes reports whether the object is a volume, or is a StatefulSet that creates PVCs.
func (k DataKinds) CreatesVolumes(u *unstructured.Unstructured) bool {
	return k.isVolume(kindOf(u)) || len(PVCTemplateNames(u)) > 0
}

// DeletesItsPVCs reports whether the object is a StatefulSet whose PVCs are deleted with it.
func DeletesItsPVCs(u *unstructured.Unstructured) bool {
	policy := object.String(u.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	return policy == "Delete" && len(PVCTemplateNames(u)) > 0
}

// PVCTemplateNames returns the names of a StatefulSet's volumeClaimTemplates.
func PVCTemplateNames(u *unstructured.Unstructured) (names []string) {
	for _, template := range object.Maps(u.Object, "spec", "volumeClaimTemplates") {
		names = append(names, object.String(template, "metadata", "name"))
	}
	return names
}

// PVCTemplate is one of a StatefulSet's volumeClaimTemplates. A PVC is linked to its template only by the PVC's name.
type PVCTemplate struct {
	StatefulSet object.ID
	Name        string
}

// PVCTemplatesOf returns a StatefulSet's volumeClaimTemplates.
func PVCTemplatesOf(set *unstructured.Unstructured) (templates []PVCTemplate) {
	for _, name := range PVCTemplateNames(set) {
		templates = append(templates, PVCTemplate{object.IDOf(set), name})
	}
	return templates
}

// PVC names the PVC of one pod.
func (t PVCTemplate) PVC(ordinal int) object.ID {
	name := t.Name + "-" + t.StatefulSet.Name + "-" + strconv.Itoa(ordinal)
	return object.ID{Kind: object.PVC.Kind, Namespace: t.StatefulSet.Namespace, Name: name}
}

// Matches reports whether an object is one of the template's PVCs.
func (t PVCTemplate) Matches(id object.ID) bool {
	ordinal, err := strconv.Atoi(id.Name[strings.LastIndex(id.Name, "-")+1:])
	return err == nil && t.PVC(ordinal) == id
}

func kindOf(u *unstructured.Unstructured) schema.GroupKind { return u.GroupVersionKind().GroupKind() }
