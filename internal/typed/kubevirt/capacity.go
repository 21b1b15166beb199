package kubevirt

import (
	"context"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// capacityAnnotation is on a claim that has grown. Its DataVolume tells only the first capacity,
// and its own request includes room for the filesystem.
const capacityAnnotation = "kubewright.io/capacity"

// liveDisk is a disk as the cluster has it.
type liveDisk struct {
	Disk
	// claim is nil until CDI has made it.
	volume, claim *unstructured.Unstructured
}

// readDisk returns nil if there is no DataVolume, or it is only shared.
func (v *VM) readDisk(ctx context.Context, scope *typed.Scope, d Disk) (*liveDisk, error) {
	volume, err := scope.Get(ctx, v.diskID(d))
	if volume == nil || scope.Shares(volume) {
		return nil, err
	}
	live := &liveDisk{Disk: diskIn(volume), volume: volume}
	if live.claim, err = scope.Get(ctx, v.claimID(d)); live.claim != nil {
		if grown, err := resource.ParseQuantity(live.claim.GetAnnotations()[capacityAnnotation]); err == nil {
			live.Capacity = grown
		}
		live.storeOn(typed.As[corev1.PersistentVolumeClaim](live.claim.Object).Spec) // The defaults are filled in here.
	}
	return live, err
}

func (v *VM) checkGrowth(ctx context.Context, scope *typed.Scope, d Disk, live *liveDisk) error {
	if live.claim == nil || object.Text(live.claim.Object, "status", "phase") != "Bound" {
		return typed.Invalid("disks", "%s cannot grow until its claim is bound, which may take starting the VM", d.Name)
	}
	if expands, err := scope.CanExpand(ctx, live.Class); err != nil || expands {
		return err
	}
	return typed.Invalid("disks", "%s cannot grow, as its StorageClass %q is missing or lacks allowVolumeExpansion: true", d.Name, live.Class)
}

// grow keeps the share that CDI has added for the filesystem.
func (v *VM) grow(ctx context.Context, scope *typed.Scope, d Disk) error {
	live, err := v.readDisk(ctx, scope, d)
	if live == nil || live.claim == nil || d.Capacity.Cmp(live.Capacity) <= 0 {
		return err
	}
	const mebibyte = 1 << 20
	request := typed.As[corev1.PersistentVolumeClaim](live.claim.Object).Spec.Resources.Requests[corev1.ResourceStorage]
	share := max(1, request.AsApproximateFloat64()/live.Capacity.AsApproximateFloat64())
	if share > 1.25 { // Somebody has expanded it by hand.
		share = 1
	}
	if grown := resource.NewQuantity(int64(math.Ceil(d.Capacity.AsApproximateFloat64()*share/mebibyte))*mebibyte, resource.BinarySI); grown.Cmp(request) > 0 {
		request = *grown
	}
	err = scope.Edit(ctx, v.claimID(d), func(*unstructured.Unstructured) typed.Fields {
		return typed.Fields{
			"metadata": typed.Fields{"annotations": typed.Fields{capacityAnnotation: d.Capacity.String()}},
			"spec":     typed.Fields{"resources": typed.Fields{"requests": typed.Fields{"storage": request.String()}}},
		}
	})
	if err != nil || !scope.Wait {
		return err
	}
	return scope.AwaitOpenly(ctx, isExpanded, v.claimID(d))
}

// isExpanded does not wait for the filesystem, which grows only while it is mounted.
func isExpanded(live *unstructured.Unstructured) readiness.Verdict {
	claim := typed.As[corev1.PersistentVolumeClaim](live.Object)
	if has := claim.Status.Capacity.Storage(); has.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 && len(readiness.Holding(live, "FileSystemResizePending")) == 0 {
		return readiness.Waiting("its volume still has %s", has)
	}
	return readiness.Done
}

func (v *VM) diskDrift(ctx context.Context, scope *typed.Scope) (lines []drift.Finding, err error) {
	for _, d := range v.ownDisks() {
		live, err := v.readDisk(ctx, scope, d)
		if err != nil {
			return nil, err
		} else if live != nil && d.Capacity.Cmp(live.Capacity) > 0 {
			lines = append(lines, drift.Problemf(v.diskID(d), "it has not grown from %s yet", &live.Capacity))
		}
	}
	return lines, nil
}
