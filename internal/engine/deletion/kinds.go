package deletion

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// diskKinds may have data as soon as they exist.
var diskKinds = map[string]bool{
	"PersistentVolume":           true,
	"PersistentVolumeClaim":      true,
	"DataVolume.cdi.kubevirt.io": true,
	"JivaVolume.openebs.io":      true,
	"VirtualMachine.kubevirt.io": true,
}

// installationKinds have an operator delete its CRDs, and so all of their objects.
var installationKinds = map[string]bool{"KubeVirt.kubevirt.io": true, "CDI.cdi.kubevirt.io": true}

// IsContainer reports whether objects of the kind hold others, as a Namespace or a CRD does.
func IsContainer(kind schema.GroupKind) bool { return kind == object.Namespace || kind == object.CRD }

// KindHoldsData reports whether deleting any object of the kind deletes data.
func KindHoldsData(kind schema.GroupKind) bool {
	return IsContainer(kind) || diskKinds[kind.String()] || installationKinds[kind.String()]
}

// HoldsData reports whether deleting the object deletes data, as far as the object alone tells.
func HoldsData(u *unstructured.Unstructured) bool {
	return KindHoldsData(kindOf(u)) || DeletesItsClaims(u)
}

// DeletesItsClaims reports whether the object is a StatefulSet whose PVCs are deleted with it.
func DeletesItsClaims(u *unstructured.Unstructured) bool {
	policy := object.Text(u.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	return policy == "Delete" && len(TemplateNames(u)) > 0
}

// MakesDisks reports whether creating the object creates a volume or a VM.
func MakesDisks(u *unstructured.Unstructured) bool {
	return diskKinds[kindOf(u).String()] || len(TemplateNames(u)) > 0
}

// TemplateNames returns the names of a StatefulSet's claim templates.
func TemplateNames(u *unstructured.Unstructured) (names []string) {
	for _, template := range object.Maps(u.Object, "spec", "volumeClaimTemplates") {
		names = append(names, object.Text(template, "metadata", "name"))
	}
	return names
}

// ClaimTemplate stands for the PVCs that a StatefulSet makes from one template. Only their names link them to it.
type ClaimTemplate struct {
	StatefulSet object.ID
	Name        string
}

// TemplatesOf returns a StatefulSet's claim templates.
func TemplatesOf(set *unstructured.Unstructured) (templates []ClaimTemplate) {
	for _, name := range TemplateNames(set) {
		templates = append(templates, ClaimTemplate{object.IDOf(set), name})
	}
	return templates
}

// Claim names the PVC of one pod.
func (t ClaimTemplate) Claim(ordinal int) object.ID {
	name := t.Name + "-" + t.StatefulSet.Name + "-" + strconv.Itoa(ordinal)
	return object.ID{Kind: object.Claim.Kind, Namespace: t.StatefulSet.Namespace, Name: name}
}

// Made reports whether an object is one of those PVCs.
func (t ClaimTemplate) Made(id object.ID) bool {
	ordinal, err := strconv.Atoi(id.Name[strings.LastIndex(id.Name, "-")+1:])
	return err == nil && t.Claim(ordinal) == id
}

func kindOf(u *unstructured.Unstructured) schema.GroupKind { return u.GroupVersionKind().GroupKind() }
