package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// claimGrowth is the expansion of one PVC.
type claimGrowth struct {
	ref  kube.Ref
	size resource.Quantity
}

// growthError refuses a larger claim template whose PVCs cannot follow.
type growthError struct{ error }

// planClaimGrowth has the server confirm each expansion, and warns of the changes that cannot reach existing PVCs.
func (r *run) planClaimGrowth(ctx context.Context, t *task) (growth []claimGrowth, _ error) {
	for _, template := range object.Maps(t.declared.Object, "spec", "volumeClaimTemplates") {
		name := object.Text(template, "metadata", "name")
		old := templateNamed(t.live, name)
		if old == nil {
			continue
		}
		size := requestOf(template)
		order := size.Cmp(requestOf(old))
		isOtherClass := object.Text(template, "spec", "storageClassName") != object.Text(old, "spec", "storageClassName")
		if order < 0 || isOtherClass {
			r.warn(oldClaimsSummary, t.id.String()+": "+name)
		}
		if order <= 0 {
			continue
		}
		claims, err := r.claimsOf(ctx, t, name)
		if err != nil {
			return nil, err
		}
		for _, claim := range claims {
			if size.Cmp(requestOf(claim.Object)) > 0 {
				growth = append(growth, claimGrowth{kube.Claims.At(claim.GetNamespace(), claim.GetName()), size})
			}
		}
	}
	return growth, parallel.Each(growth, func(g claimGrowth) error {
		err := r.expand(ctx, g, true)
		if kube.IsRejection(err) && !isDeniedByRole(err) {
			return &growthError{fmt.Errorf("%s cannot grow with the claim template of %s, so neither is changed: %s. "+
				"It must be bound, and its StorageClass must have allowVolumeExpansion: true",
				g.ref.ID(), t.id, redact.Rejection(err))}
		}
		return err
	})
}

func templateNamed(set *unstructured.Unstructured, name string) map[string]any {
	for _, template := range object.Maps(set.Object, "spec", "volumeClaimTemplates") {
		if object.Text(template, "metadata", "name") == name {
			return template
		}
	}
	return nil
}

// requestOf is zero for a size that is not valid, which the server then refuses.
func requestOf(claim map[string]any) resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(object.Field(claim, "spec", "resources", "requests", "storage")))
	return size
}

// claimsOf also finds those that a scale-down has left, if we may list.
func (r *run) claimsOf(ctx context.Context, t *task, name string) ([]*unstructured.Unstructured, error) {
	template := deletion.ClaimTemplate{StatefulSet: t.id, Name: name}
	list, err := r.client.List(ctx, kube.Claims, kube.Query{Namespace: t.id.Namespace})
	if apierrors.IsForbidden(err) {
		first := int(object.Integer(t.live.Object, "spec", "ordinals", "start"))
		var targets []kube.Target
		for i := range int(object.Integer(t.live.Object, "spec", "replicas")) {
			targets = append(targets, kube.Target{Ref: kube.Claims.At(t.id.Namespace, template.Claim(first+i).Name)})
		}
		found, err := r.client.Fetch(ctx, targets)
		return slices.Collect(maps.Values(found)), err
	}
	return slices.DeleteFunc(list.Items, func(claim *unstructured.Unstructured) bool {
		return !template.Made(object.IDOf(claim)) || claim.GetDeletionTimestamp() != nil
	}), err
}

func (r *run) expand(ctx context.Context, g claimGrowth, dryRun bool) error {
	patch := map[string]any{}
	if err := unstructured.SetNestedField(patch, g.size.String(), "spec", "resources", "requests", "storage"); err != nil {
		return err
	}
	_, err := r.client.Merge(ctx, g.ref, patch, kube.WriteOptions{Manager: expansionManager, DryRun: dryRun})
	return err
}

// expansionManager is not our usual one, by which a PVC would seem to be declared.
const expansionManager = "kubewright.io/expansion"

// growClaims comes before the recreation, so that the next apply repeats it after a kill.
func (r *run) growClaims(ctx context.Context, growth []claimGrowth) error {
	return parallel.Each(growth, func(g claimGrowth) error { return r.expand(ctx, g, false) })
}
