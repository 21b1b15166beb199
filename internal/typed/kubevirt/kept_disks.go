package kubevirt

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// keptDisks implements engine.CoManager. It disowns a kept DataVolume instead of deleting it, and lets the
// next VM with the same name adopt it.
type keptDisks struct {
	vm string
	// names lists DataVolumes to keep even if they lack keepAnnotation.
	names []string
}

// disksKeptOnDestroy names the kept disks, because a failed apply may not have annotated them.
func (v *VM) disksKeptOnDestroy() keptDisks {
	kept := keptDisks{vm: v.Name}
	for _, d := range v.dataVolumeDisks() {
		if d.Keep {
			kept.names = append(kept.names, v.dataVolumeName(d))
		}
	}
	return kept
}

func (k keptDisks) Keeps(u *unstructured.Unstructured) bool {
	isDataVolume := u.GroupVersionKind().GroupKind() == dataVolumeKind.GroupKind()
	return isDataVolume && (hasKeepAnnotation(u) || slices.Contains(k.names, u.GetName()))
}

func (k keptDisks) Assigns(live *unstructured.Unstructured) bool {
	return k.Keeps(live) && live.GetLabels()[VMLabel] == k.vm && live.GetLabels()[ownership.Label] == ""
}

func (keptDisks) IsFieldManager(string) bool { return false }

func (keptDisks) HelmRelease() string { return "" }

func hasKeepAnnotation(u *unstructured.Unstructured) bool {
	return u.GetAnnotations()[keepAnnotation] != ""
}
