package jiva

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// deletionOrder keeps the JivaVolume until its PersistentVolume is gone, because an unmount reads the JivaVolume.
var deletionOrder = []schema.GroupVersionKind{typed.PVCKind, typed.PVKind, classKind, volumeKind, policyKind}

// childKinds are the kinds that the operator creates for a volume and labels with volumeLabel.
var childKinds = []schema.GroupKind{object.Service, object.Deployment, object.StatefulSet, object.Pod, object.PVC}

// garbageCollectionLag is how long the pods of a deleted workload may remain without a deletion timestamp.
const garbageCollectionLag = 5 * time.Second

// unstageTimeout limits the wait for a node to release the volume.
const unstageTimeout = 2 * time.Minute

// Destroy deletes the objects, and waits for the garbage collector to delete the volume's children. It fails if
// a pod mounts the volume: a JivaVolume has no finalizer, so nothing else would stop the deletion.
func (v *Volume) Destroy(ctx context.Context, scope *typed.Scope) error {
	live, err := scope.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	if scope.WillDelete(live) {
		if err := v.awaitUnmounted(ctx, scope); err != nil {
			return err
		}
		if err := v.awaitUnstaged(ctx, scope); err != nil {
			return err
		}
	}
	for _, kind := range deletionOrder {
		if err := scope.Remove(ctx, kind.GroupKind()); err != nil {
			return err
		}
	}
	isKept := live != nil && !scope.WillDelete(live)
	if isKept || scope.LeavesDependents() {
		return nil
	}
	return v.awaitChildrenGone(ctx, scope)
}

// awaitUnmounted waits for the terminating pods that mount the volume. It fails if any other pod mounts it.
func (v *Volume) awaitUnmounted(ctx context.Context, scope *typed.Scope) error {
	var pods []*unstructured.Unstructured
	budgetFor := func(error) time.Duration { return garbageCollectionLag }
	err := kube.Retry(ctx, budgetFor, func() (err error) {
		pods, err = v.mountingPods(ctx, scope)
		if err != nil {
			return err
		}
		return v.checkTerminating(pods)
	})
	if err != nil {
		return err
	}
	return scope.AwaitGone(ctx, typed.IDsOf(pods)...)
}

// awaitUnstaged waits until the node has unmounted the filesystem and logged out of the target, which it does only
// after the last pod is gone. It needs the target to flush its writes, and the JivaVolume to log out.
//
// A timeout is only a warning, because the driver never reports back from a node that was lost or rebooted.
func (v *Volume) awaitUnstaged(ctx context.Context, scope *typed.Scope) error {
	timeout := unstageTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2) // Leave time for the deletion.
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := scope.AwaitUnredacted(limited, unstaged, v.Main())
	if err == nil || limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	live, err := scope.Get(ctx, v.Main())
	if live == nil {
		return err
	}
	scope.Warn("A node may keep an iSCSI session",
		"No pod uses %s, but the node %s has not reported that it released the volume. If `iscsiadm --mode session` "+
			"on that node still lists it, run `iscsiadm --mode node --targetname %s --logout` there.",
		v.Main(), live.GetLabels()[nodeLabel], statusOf(live).IQN)
	return nil
}

func (v *Volume) checkTerminating(pods []*unstructured.Unstructured) error {
	var running []object.ID
	for _, pod := range pods {
		if !object.IsTerminating(pod) {
			running = append(running, object.IDOf(pod))
		}
	}
	if len(running) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was deleted, because %s is mounted by %s. Delete those pods first. If Terraform "+
		"manages them, make their resource depend on this resource, and apply that change. Then destroy again",
		v.Main(), object.JoinIDs(running))
}

// mountingPods finds the pods that mount the volume through any PersistentVolume, not only the resource's own.
func (v *Volume) mountingPods(ctx context.Context, scope *typed.Scope) ([]*unstructured.Unstructured, error) {
	pvs, err := scope.List(ctx, object.PV, kube.ListOptions{})
	if err != nil {
		return nil, err
	}
	var mounting []*unstructured.Unstructured
	for _, pv := range pvs {
		if !v.backs(pv) {
			continue
		}
		pvc := typed.BoundPVC(pv)
		pods, err := scope.List(ctx, object.Pod, kube.ListOptions{
			Namespace:     pvc.Namespace,
			FieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
		})
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			if mountsPVC(pod, pvc.Name) {
				mounting = append(mounting, pod)
			}
		}
	}
	return mounting, nil
}

func mountsPVC(pod *unstructured.Unstructured, name string) bool {
	return slices.ContainsFunc(object.Maps(pod.Object, "spec", "volumes"), func(volume typed.Fields) bool {
		return object.String(volume, "persistentVolumeClaim", "claimName") == name
	})
}

// awaitChildrenGone lists the children again after each wait, because the StatefulSet may recreate its PVCs
// just before it is deleted.
func (v *Volume) awaitChildrenGone(ctx context.Context, scope *typed.Scope) error {
	budget := v.ID(schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}, v.Name+"-pdb")
	for {
		children, err := v.children(ctx, scope)
		if err != nil {
			return err
		}
		owned := slices.DeleteFunc(children, func(child *unstructured.Unstructured) bool {
			return len(child.GetOwnerReferences()) == 0 // The garbage collector will not delete it.
		})
		err = scope.AwaitGone(ctx, append(typed.IDsOf(owned), budget)...)
		if err != nil || len(owned) == 0 {
			return err
		}
	}
}

// children lists the objects that the operator created for a volume of this name. It misses the
// PodDisruptionBudget, which has no labels.
func (v *Volume) children(ctx context.Context, scope *typed.Scope) ([]*unstructured.Unstructured, error) {
	query := kube.ListOptions{Namespace: v.Namespace, LabelSelector: volumeLabel + "=" + v.Name, MetadataOnly: true}
	var children []*unstructured.Unstructured
	for _, kind := range childKinds {
		found, err := scope.List(ctx, kind, query)
		if err != nil {
			return nil, err
		}
		children = append(children, found...)
	}
	return children, nil
}
