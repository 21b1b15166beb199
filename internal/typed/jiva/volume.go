// Package jiva keeps an OpenEBS Jiva volume that a pod can mount: a policy, the JivaVolume, and a
// PersistentVolume with its claim.
package jiva

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	volumeKind = schema.GroupVersionKind{Group: "openebs.io", Version: "v1", Kind: "JivaVolume"}
	policyKind = volumeKind.GroupVersion().WithKind("JivaVolumePolicy")
	classKind  = storagev1.SchemeGroupVersion.WithKind("StorageClass")
)

const (
	csiDriver = "jiva.csi.openebs.io"
	// volumeLabel is how the driver finds a volume, and is on all of its children.
	volumeLabel      = "openebs.io/persistent-volume"
	componentLabel   = "openebs.io/component"
	policyAnnotation = "openebs.io/volume-policy"
)

// Volume implements typed.Reconciler.
type Volume struct {
	typed.Meta
	Capacity     Gibibytes
	Replicas     int64
	ReplicaClass string
	Block        bool
	Filesystem   string
	// Policy is merged into the spec of the JivaVolumePolicy.
	Policy typed.Fields
	// Claim is nil for a volume that is used over iSCSI alone.
	Claim *Claim
	// PinnedVersion is the operator's, or empty to have that detected.
	PinnedVersion string
}

// Facts are what Preflight finds.
type Facts struct {
	operatorVersion string
	// claimed is the capacity of the live claim, which cannot shrink.
	claimed Gibibytes
}

// Claim is what a pod mounts.
type Claim struct {
	typed.Claim
	Class string
}

// OwnClass names the StorageClass that a volume gets if its claim names none. A claim without one cannot grow.
func OwnClass(volume string) string { return "jiva-" + volume }

// Gibibytes is the only unit that the operator reads the same way twice.
type Gibibytes int64

func (g Gibibytes) String() string { return fmt.Sprintf("%dGi", g) }

// ParseCapacity reads a quantity that is a whole number of gibibytes.
func ParseCapacity(text string) (Gibibytes, error) {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Value() <= 0 || quantity.Value()%(1<<30) != 0 {
		return 0, errors.New(`a Jiva volume has a whole number of gibibytes, such as "4Gi"`)
	}
	return Gibibytes(quantity.Value() >> 30), nil
}

// capacityAt rounds up, as the driver does.
func capacityAt(fields typed.Fields, path ...string) Gibibytes {
	quantity, _ := resource.ParseQuantity(object.Text(fields, path...))
	return Gibibytes((quantity.Value() + 1<<30 - 1) >> 30)
}

// Main implements typed.Reconciler.
func (v *Volume) Main() object.ID { return v.ID(volumeKind.GroupKind(), v.Name) }

func (v *Volume) persistentID() object.ID {
	return object.ID{Kind: typed.VolumeKind.Kind, Name: v.Name}
}

func classID(name string) object.ID {
	return object.ID{Group: classKind.Group, Kind: classKind.Kind, Name: name}
}

// PolicyID names the volume's own policy.
func (v *Volume) PolicyID() object.ID { return v.ID(policyKind.GroupKind(), v.Name) }

// Build implements typed.Reconciler. The policy goes first, as the operator reads it only once.
func (v *Volume) Build(facts Facts) (desired typed.Desired, err error) {
	if err := v.checkOverrides(); err != nil {
		return desired, err
	}
	// The operator's own account, which is its default, exists only in its own namespace. The pods need no rights.
	policySpec := typed.Plain(typed.Fields{"replicaSC": v.ReplicaClass, "serviceAccountName": "default", "target": typed.Fields{"replicationFactor": v.Replicas}})
	object.Merge(policySpec, typed.Plain(v.Policy))
	for _, pods := range []string{"target", "replica"} {
		if len(object.Map(policySpec, pods, "nodeSelector")) == 0 { // An empty one fails the bootstrap.
			delete(object.Map(policySpec, pods), "nodeSelector")
		}
	}
	policy, policyErr := typed.Document(policyKind, v.Namespace, v.Name, typed.Fields{"spec": policySpec})
	volume, volumeErr := v.MainDocument(volumeKind, typed.Fields{
		"metadata": typed.Fields{
			"labels":      typed.Fields{volumeLabel: v.Name, componentLabel: "jiva-volume"},
			"annotations": typed.Fields{policyAnnotation: v.Name, pinAnnotation: typed.OrNil(v.PinnedVersion)},
		},
		"spec":           typed.Fields{"pv": v.Name, "capacity": v.Capacity.String(), "accessType": v.mode("mount", "block")},
		"versionDetails": versionDetails(cmp.Or(facts.operatorVersion, v.PinnedVersion)),
	})
	desired = typed.Desired{Main: v.Main(), Objects: engine.Objects(policy, volume)}
	desired.IgnoreFields(v.Main(), ".spec.capacity", ".versionDetails")
	err = errors.Join(policyErr, volumeErr)
	if err == nil && v.Claim != nil {
		err = v.addClaim(&desired, facts)
	}
	for i := range desired.Objects {
		desired.Objects[i].Wave = i
	}
	return desired, err
}

func (v *Volume) addClaim(desired *typed.Desired, facts Facts) (err error) {
	add := func(kind schema.GroupVersionKind, namespace, name string, fields typed.Fields) {
		document, documentErr := typed.Document(kind, namespace, name, fields)
		desired.Objects, err = append(desired.Objects, engine.Object{Document: document}), cmp.Or(err, documentErr)
	}
	if v.Claim.Class == OwnClass(v.Name) {
		add(classKind, "", v.Claim.Class, typed.Fields{"provisioner": csiDriver, "allowVolumeExpansion": true, "reclaimPolicy": "Retain"})
	}
	spec := func(fields typed.Fields) typed.Fields {
		object.Merge(fields, typed.Fields{"accessModes": []string{"ReadWriteOnce"}, "storageClassName": v.Claim.Class, "volumeMode": v.mode("Filesystem", "Block")})
		return typed.Fields{"spec": fields}
	}
	add(typed.VolumeKind, "", v.Name, spec(typed.Fields{
		"capacity": typed.Fields{"storage": v.Capacity.String()}, "persistentVolumeReclaimPolicy": "Retain",
		"csi":      typed.Fields{"driver": csiDriver, "volumeHandle": v.Name, "fsType": typed.OrNil(v.mode(v.Filesystem, ""))},
		"claimRef": typed.Fields{"namespace": v.Claim.Namespace, "name": v.Claim.Name},
	}))
	add(typed.ClaimKind, v.Claim.Namespace, v.Claim.Name, spec(typed.Fields{
		"volumeName": v.Name, "resources": typed.Fields{"requests": typed.Fields{"storage": max(v.Capacity, facts.claimed).String()}},
	}))
	desired.IgnoreFields(v.persistentID(), ".spec.capacity") // Growth starts at the claim.
	return err
}

func (v *Volume) mode(mounted, block string) string {
	if v.Block {
		return block
	}
	return mounted
}

// Unreachable returns, by argument, why each edit since the earlier settings cannot reach a live volume.
func (v *Volume) Unreachable(before *Volume) map[string]string {
	reasons := map[string]string{}
	refuse := func(argument string, edited bool, format string, args ...any) {
		if edited {
			reasons[argument] = fmt.Sprintf(format, args...)
		}
	}
	refuse("capacity", v.Capacity < before.Capacity, "a Jiva volume cannot shrink, and this one has %s", before.Capacity)
	refuse("capacity", v.Capacity > before.Capacity && before.Claim == nil, "a Jiva volume grows only through a claim that is bound: apply claim first, and capacity after")
	refuse("replicas", v.Replicas < before.Replicas, "a Jiva volume cannot have fewer replicas, and this one has %d", before.Replicas)
	refuse("replica_storage_class", v.ReplicaClass != before.ReplicaClass, "a live volume's replicas cannot move from the class %s", before.ReplicaClass)
	refuse("policy", !reflect.DeepEqual(typed.Plain(v.Policy), typed.Plain(before.Policy)), "the operator reads a policy only when it creates the volume")
	refuse("volume_mode", v.Block != before.Block, "a live volume's mode cannot change")
	if claim := before.Claim; claim != nil {
		refuse("fs_type", v.Filesystem != before.Filesystem && !v.Block, "a live volume cannot change from %s", before.Filesystem)
		refuse("claim", v.Claim == nil || *v.Claim != *claim, "a live volume stays bound to %s, of the class %q", claim.ID(), claim.Class)
	}
	return reasons
}

func (v *Volume) checkOverrides() error {
	for _, field := range []string{"policy", "desiredReplicationFactor", "capacity", "pv", "iscsiSpec", "mountInfo"} {
		if object.Field(v.Overrides, "spec", field) != nil {
			return typed.Invalid("overrides", "the operator overwrites or ignores spec.%s. Use capacity, replicas or policy", field)
		}
	}
	if object.Field(v.Policy, "target", "replicationFactor") != nil || v.Policy["replicaSC"] != nil {
		return typed.Invalid("policy", "use replicas and replica_storage_class for those fields")
	}
	return nil
}
