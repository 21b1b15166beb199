package jiva

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Build returns the policy and the JivaVolume, followed by the objects that a pod needs to mount the volume.
func (v *Volume) Build(facts Facts) (typed.Desired, error) {
	if err := v.checkFreeFormArguments(); err != nil {
		return typed.Desired{}, err
	}
	policy, policyErr := v.buildPolicy()
	volume, volumeErr := v.buildVolume(facts)
	if err := errors.Join(policyErr, volumeErr); err != nil {
		return typed.Desired{}, err
	}
	desired := typed.Desired{Main: v.Main(), Objects: engine.Objects(policy, volume)}
	// After the create, the CSI driver writes the capacity, and PostApply and the operator write the version.
	desired.IgnoreFields(v.Main(), ".spec.capacity", ".versionDetails")
	if v.PVC != nil {
		storage, err := v.buildStorage(facts)
		if err != nil {
			return typed.Desired{}, err
		}
		desired.Objects = append(desired.Objects, engine.Objects(storage...)...)
		desired.IgnoreFields(v.pvID(), ".spec.capacity") // An expansion starts from the PVC's request.
	}
	// The objects are applied one by one. The policy must come first, because the operator reads it only once.
	for i := range desired.Objects {
		desired.Objects[i].Wave = i
	}
	return desired, nil
}

// checkFreeFormArguments rejects the fields of overrides and policy that would have no effect.
func (v *Volume) checkFreeFormArguments() error {
	for _, field := range []string{"policy", "desiredReplicationFactor", "capacity", "pv", "iscsiSpec", "mountInfo"} {
		if object.Field(v.Overrides, "spec", field) != nil {
			return typed.InvalidArgument("overrides",
				"the operator overwrites or ignores spec.%s. Use capacity, replicas or policy instead", field)
		}
	}
	if object.Field(v.Policy, "target", "replicationFactor") != nil || v.Policy["replicaSC"] != nil {
		return typed.InvalidArgument("policy",
			"it cannot set target.replicationFactor or replicaSC. Use replicas and replica_storage_class instead")
	}
	return nil
}

// policyServiceAccount replaces the operator's default ServiceAccount, which exists only in the operator's
// namespace. The volume's pods need no permissions.
const policyServiceAccount = "default"

func (v *Volume) buildPolicy() (manifest.Document, error) {
	return typed.BuildObject(policyKind, v.Namespace, v.Name, typed.Fields{"spec": v.policySpec(v.Policy)})
}

// policySpec returns the spec of a JivaVolumePolicy for this volume, with the user's policy merged in.
func (v *Volume) policySpec(policy typed.Fields) typed.Fields {
	spec := typed.Fields{
		"replicaSC":          v.ReplicaClass,
		"serviceAccountName": policyServiceAccount,
		"target":             typed.Fields{"replicationFactor": v.Replicas},
	}
	object.Merge(spec, typed.ToFields(policy))
	for _, component := range []string{"target", "replica"} {
		// The operator fails to bootstrap a volume that has an empty node selector.
		if len(object.Map(spec, component, "nodeSelector")) == 0 {
			delete(object.Map(spec, component), "nodeSelector")
		}
	}
	return spec
}

func (v *Volume) buildVolume(facts Facts) (manifest.Document, error) {
	accessType := "mount"
	if v.Block {
		accessType = "block"
	}
	return v.BuildMain(volumeKind, typed.Fields{
		"metadata": typed.Fields{
			"labels":      typed.Fields{volumeLabel: v.Name, componentLabel: "jiva-volume"},
			"annotations": typed.Fields{policyAnnotation: v.Name, pinAnnotation: typed.NilIfZero(v.PinnedVersion)},
		},
		"spec":           typed.Fields{"pv": v.Name, "capacity": v.Capacity.String(), "accessType": accessType},
		"versionDetails": versionDetails(cmp.Or(facts.operatorVersion, v.PinnedVersion)),
	})
}

// buildStorage returns the StorageClass if the resource manages it, the PersistentVolume and the PVC.
func (v *Volume) buildStorage(facts Facts) ([]manifest.Document, error) {
	pv, pvErr := v.buildPV()
	pvc, pvcErr := v.buildPVC(facts)
	if !v.managesClass() {
		return []manifest.Document{pv, pvc}, cmp.Or(pvErr, pvcErr)
	}
	class, classErr := typed.BuildObject(classKind, "", v.PVC.StorageClass, typed.Fields{
		"provisioner":          csiDriver,
		"allowVolumeExpansion": true,
		"reclaimPolicy":        "Retain",
	})
	return []manifest.Document{class, pv, pvc}, cmp.Or(classErr, pvErr, pvcErr)
}

func (v *Volume) buildPV() (manifest.Document, error) {
	source := typed.Fields{"driver": csiDriver, "volumeHandle": v.Name}
	if !v.Block {
		source["fsType"] = typed.NilIfZero(v.Filesystem)
	}
	return typed.BuildObject(typed.PVKind, "", v.Name, typed.Fields{"spec": typed.Fields{
		"csi":                           source,
		"capacity":                      typed.Fields{"storage": v.Capacity.String()},
		"claimRef":                      typed.Fields{"namespace": v.PVC.Namespace, "name": v.PVC.Name},
		"accessModes":                   []string{"ReadWriteOnce"},
		"storageClassName":              v.PVC.StorageClass,
		"volumeMode":                    v.volumeMode(),
		"persistentVolumeReclaimPolicy": "Retain",
	}})
}

func (v *Volume) buildPVC(facts Facts) (manifest.Document, error) {
	request := max(v.Capacity, facts.pvcRequest)
	return typed.BuildObject(typed.PVCKind, v.PVC.Namespace, v.PVC.Name, typed.Fields{"spec": typed.Fields{
		"volumeName":       v.Name,
		"resources":        typed.Fields{"requests": typed.Fields{"storage": request.String()}},
		"accessModes":      []string{"ReadWriteOnce"},
		"storageClassName": v.PVC.StorageClass,
		"volumeMode":       v.volumeMode(),
	}})
}

func (v *Volume) volumeMode() corev1.PersistentVolumeMode {
	if v.Block {
		return corev1.PersistentVolumeBlock
	}
	return corev1.PersistentVolumeFilesystem
}
