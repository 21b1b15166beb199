package kubevirt

import (
	"context"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// capacityAnnotation holds the disk's capacity on a PVC that has been expanded. No other field has that value:
// the DataVolume keeps the initial capacity, and the PVC's request includes the filesystem overhead.
const capacityAnnotation = "kubewright.io/capacity"

// maxOverheadRatio is the largest ratio of a PVC's request to its disk's capacity that counts as filesystem
// overhead. A larger ratio means that someone has expanded the PVC by hand.
const maxOverheadRatio = 1.25

func (l *liveDisk) isSmallerThan(d Disk) bool { return l.Capacity.Cmp(d.Capacity) < 0 }

func checkExpandable(ctx context.Context, scope *typed.Scope, d Disk, live *liveDisk) error {
	if live.pvc == nil || live.pvc.Status.Phase != corev1.ClaimBound {
		return typed.InvalidArgument("disks", "%s cannot grow until its PVC is bound. "+
			"If the PVC waits for its first consumer, start the VM first", d.Name)
	}
	expandable, err := scope.CanExpand(ctx, live.StorageClass)
	if err != nil || expandable {
		return err
	}
	return typed.InvalidArgument("disks", "%s cannot grow, because its StorageClass %q is missing or does not allow "+
		"expansion. Set allowVolumeExpansion: true on the class, or restore the capacity", d.Name, live.StorageClass)
}

// expandDisk expands the disk's PVC if the disk is smaller than its spec.
func (v *VM) expandDisk(ctx context.Context, scope *typed.Scope, d Disk) error {
	live, err := v.readDisk(ctx, scope, d)
	if live == nil || live.pvc == nil || !live.isSmallerThan(d) {
		return err
	}
	request := expandedRequest(*live.pvc.Spec.Resources.Requests.Storage(), live.Capacity, d.Capacity)
	err = scope.Patch(ctx, v.pvcID(d), func(*unstructured.Unstructured) typed.Fields {
		return typed.Fields{
			"metadata": typed.Fields{"annotations": typed.Fields{capacityAnnotation: d.Capacity.String()}},
			"spec":     typed.Fields{"resources": typed.Fields{"requests": typed.Fields{"storage": request.String()}}},
		}
	})
	if err != nil || !scope.Wait {
		return err
	}
	return scope.AwaitUnredacted(ctx, pvcExpanded, v.pvcID(d))
}

// expandedRequest returns a PVC's request for a new capacity. It keeps the proportion that CDI added for the
// filesystem overhead, rounds up to a mebibyte, and is never less than the current request.
func expandedRequest(request, oldCapacity, newCapacity resource.Quantity) resource.Quantity {
	const mebibyte = 1 << 20
	ratio := request.AsApproximateFloat64() / oldCapacity.AsApproximateFloat64()
	if ratio < 1 || ratio > maxOverheadRatio {
		ratio = 1
	}
	mebibytes := int64(math.Ceil(newCapacity.AsApproximateFloat64() * ratio / mebibyte))
	expanded := resource.NewQuantity(mebibytes*mebibyte, resource.BinarySI)
	if expanded.Cmp(request) > 0 {
		return *expanded
	}
	return request
}
