package localvolume

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Build returns the PersistentVolume, and the PVC if the resource manages it.
func (v *Volume) Build(facts Facts) (typed.Desired, error) {
	pv, err := v.buildPV(facts)
	if err != nil {
		return typed.Desired{}, err
	}
	if v.PVC == nil || !v.PVC.Create {
		return typed.Desired{Main: v.Main(), Objects: engine.Objects(pv)}, nil
	}
	pvc, err := v.buildPVC(pv)
	if err != nil {
		return typed.Desired{}, err
	}
	desired := typed.Desired{Main: v.Main(), Objects: engine.Objects(pv, pvc)}
	// No driver can resize the PVC. That does not matter, because the directory can fill its whole disk.
	desired.IgnoreFields(v.PVC.ID(), ".spec.resources")
	return desired, nil
}

func (v *Volume) buildPV(facts Facts) (manifest.Document, error) {
	spec := typed.Fields{
		"local":                         typed.Fields{"path": v.Path},
		"nodeAffinity":                  affinityTo(cmp.Or(facts.hostname, v.Node)),
		"capacity":                      typed.Fields{"storage": v.Capacity},
		"accessModes":                   []string{"ReadWriteOnce"},
		"storageClassName":              typed.NilIfZero(v.StorageClass),
		"persistentVolumeReclaimPolicy": "Retain",
	}
	if v.PVC != nil {
		spec["claimRef"] = typed.Fields{"namespace": v.PVC.Namespace, "name": v.PVC.Name}
	}
	return v.BuildMain(typed.PVKind, typed.Fields{"spec": spec})
}

func affinityTo(hostname string) corev1.VolumeNodeAffinity {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{
		Key:      corev1.LabelHostname,
		Operator: corev1.NodeSelectorOpIn,
		Values:   []string{hostname},
	}}}
	return corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
}

// buildPVC sends storageClassName even if it is empty, because the PVC would otherwise get the cluster's default
// class. It copies the access modes from the PersistentVolume, because overrides may have changed them.
func (v *Volume) buildPVC(pv manifest.Document) (manifest.Document, error) {
	return typed.BuildObject(typed.PVCKind, v.PVC.Namespace, v.PVC.Name, typed.Fields{"spec": typed.Fields{
		"volumeName":       v.Name,
		"storageClassName": v.StorageClass,
		"accessModes":      object.Field(pv.Object.Object, "spec", "accessModes"),
		"resources":        typed.Fields{"requests": typed.Fields{"storage": v.Capacity}},
	}})
}
