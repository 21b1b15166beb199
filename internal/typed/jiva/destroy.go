package jiva

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Destroy implements typed.Reconciler. Nothing guards a JivaVolume: it vanishes at once, mounted or not.
func (v *Volume) Destroy(ctx context.Context, scope *typed.Scope) error {
	live, err := scope.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	if scope.WillDelete(live) {
		if err := v.awaitUnmounted(ctx, scope); err != nil {
			return err
		}
	}
	for _, kind := range []schema.GroupVersionKind{typed.ClaimKind, typed.VolumeKind, classKind, volumeKind, policyKind} { // Unmounting reads the volume.
		if err := scope.Remove(ctx, kind.GroupKind()); err != nil {
			return err
		}
	}
	if (live != nil && !scope.WillDelete(live)) || scope.DeleteOptions.Propagation == metav1.DeletePropagationOrphan {
		return nil
	}
	return v.awaitCollected(ctx, scope)
}

// awaitCollected looks again after each wait, as a StatefulSet in its last moments may make its claims anew.
func (v *Volume) awaitCollected(ctx context.Context, scope *typed.Scope) error {
	for {
		children, err := v.children(ctx, scope)
		if err != nil {
			return err
		}
		collected := slices.DeleteFunc(children, func(child *unstructured.Unstructured) bool { return len(child.GetOwnerReferences()) == 0 })
		budget := v.ID(schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}, v.Name+"-pdb")
		if err := scope.AwaitGone(ctx, append(typed.IDsOf(collected), budget)...); err != nil || len(collected) == 0 {
			return err
		}
	}
}

// children returns what the operator has made for a volume of this name, but for its disruption budget.
func (v *Volume) children(ctx context.Context, scope *typed.Scope) (children []*unstructured.Unstructured, err error) {
	for _, kind := range []schema.GroupKind{{Kind: "Service"}, object.Deployment, object.StatefulSet, object.Pod, object.Claim} {
		found, err := scope.List(ctx, kind, kube.Query{Namespace: v.Namespace, LabelSelector: volumeLabel + "=" + v.Name, MetadataOnly: true})
		if err != nil {
			return nil, err
		}
		children = append(children, found...)
	}
	return children, nil
}

// collectionLag is how long the pods of a workload that was just deleted may seem to be staying.
const collectionLag = 5 * time.Second

func (v *Volume) awaitUnmounted(ctx context.Context, scope *typed.Scope) error {
	var pods []*unstructured.Unstructured
	err := kube.Retry(ctx, func(error) time.Duration { return collectionLag }, func() (err error) {
		pods, err = v.consumers(ctx, scope)
		staying := slices.DeleteFunc(slices.Clone(pods), func(pod *unstructured.Unstructured) bool { return pod.GetDeletionTimestamp() != nil })
		if len(staying) > 0 {
			return fmt.Errorf("nothing was deleted, as %s is mounted by %s. If Terraform manages those, have them depend on this resource",
				v.Main(), object.Enumerate(typed.IDsOf(staying)))
		}
		return err
	})
	if err != nil {
		return err
	}
	return scope.AwaitGone(ctx, typed.IDsOf(pods)...)
}

// consumers goes through every PersistentVolume that leads here, ours or not.
func (v *Volume) consumers(ctx context.Context, scope *typed.Scope) (consumers []*unstructured.Unstructured, err error) {
	volumes, err := scope.List(ctx, object.Volume, kube.Query{})
	if err != nil {
		return nil, err
	}
	for _, persistent := range slices.DeleteFunc(volumes, func(u *unstructured.Unstructured) bool { return !v.isBehind(u) }) {
		claim := typed.ClaimOn(persistent)
		pods, err := scope.List(ctx, object.Pod, kube.Query{Namespace: claim.Namespace, FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"})
		if err != nil {
			return nil, err
		}
		consumers = append(consumers, slices.DeleteFunc(pods, func(pod *unstructured.Unstructured) bool {
			return !slices.ContainsFunc(object.Maps(pod.Object, "spec", "volumes"), func(volume typed.Fields) bool {
				return object.Text(volume, "persistentVolumeClaim", "claimName") == claim.Name
			})
		})...)
	}
	return consumers, nil
}

func (v *Volume) isBehind(persistent *unstructured.Unstructured) bool {
	source := object.Map(persistent.Object, "spec", "csi")
	return source["driver"] == csiDriver && source["volumeHandle"] == v.Name && typed.ClaimOn(persistent).Name != ""
}
