package deletion

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// InUse reports whether Kubernetes would hold up an object's deletion for as long as another object exists. That is
// true of a PersistentVolume that is bound to a PVC, and of a PVC that a pod names. It reports false if the
// credentials may not read the other object.
func InUse(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) (inUse bool, err error) {
	switch kindOf(live) {
	case object.PV:
		claim := object.Map(live.Object, "spec", "claimRef")
		inUse, err = exists(ctx, client, object.PVC, object.String(claim, "namespace"), object.String(claim, "name"),
			object.String(claim, "uid"))
	case object.PVC:
		inUse, err = isMounted(ctx, client, live)
	}
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return inUse, err
}

// isMounted counts pods that have finished, as Kubernetes does, but not those that are about to be deleted.
func isMounted(ctx context.Context, client *kube.Client, pvc *unstructured.Unstructured) (bool, error) {
	pods, err := client.List(ctx, kube.Pods, kube.ListOptions{Namespace: pvc.GetNamespace()})
	if err != nil {
		return false, err
	}
	isPVC := func(volume map[string]any) bool {
		return object.String(volume, "persistentVolumeClaim", "claimName") == pvc.GetName()
	}
	for _, pod := range pods.Items {
		volumes := object.Maps(pod.Object, "spec", "volumes")
		if object.IsTerminating(pod) || !slices.ContainsFunc(volumes, isPVC) {
			continue
		}
		job := metav1.GetControllerOf(pod)
		if job == nil || job.Kind != object.Job.Kind {
			return true, nil
		}
		stays, err := exists(ctx, client, object.Job, pod.GetNamespace(), job.Name, string(job.UID))
		if stays || err != nil {
			return stays, err
		}
	}
	return false, nil
}

func exists(
	ctx context.Context, client *kube.Client, kind schema.GroupKind, namespace, name, uid string,
) (bool, error) {
	if uid == "" {
		return false, nil
	}
	resource, err := client.Resolve(ctx, kind.WithVersion("v1"))
	if err != nil {
		return false, err
	}
	live, err := client.Get(ctx, resource.At(namespace, name))
	return live != nil && string(live.GetUID()) == uid, err
}

// StayingClaim returns the PVC that a PersistentVolume is bound to, unless that PVC is being deleted or is about to be
// garbage collected. A deletion would leave such a volume terminating for as long as the PVC exists. It returns nil for
// any other object, and if the credentials may not read the PVC.
func (g Gate) StayingClaim(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ref := object.Map(live.Object, "spec", "claimRef")
	if kindOf(live) != object.PV || object.String(ref, "uid") == "" {
		return nil, nil
	}
	s := newSearch(g, nil)
	claim, err := s.read(ctx, object.String(ref, "namespace"), metav1.OwnerReference{
		APIVersion: "v1",
		Kind:       object.PVC.Kind,
		Name:       object.String(ref, "name"),
		UID:        types.UID(object.String(ref, "uid")),
	})
	if claim == nil || isUnreadable(claim) || object.IsTerminating(claim) {
		return nil, err
	}
	if _, isGarbage, err := s.ancestorsOf(ctx, claim); isGarbage || err != nil {
		return nil, err
	}
	return claim, nil
}
