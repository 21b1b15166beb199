package openyurt

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// GuardReplacement refuses to delete a pool in which a YurtAppSet has a StatefulSet with PVCs. That
// would be deleted with the pool, and come back under another name, on empty PVCs.
func GuardReplacement(ctx context.Context, scope *typed.Scope, pool string) error {
	query := kube.Query{LabelSelector: "apps.openyurt.io/ref-yurtappset," + childPoolLabel + "=" + pool}
	sets, err := typed.IfAllowed(scope.List(ctx, object.StatefulSet, query))
	sets = slices.DeleteFunc(sets, func(set *unstructured.Unstructured) bool { return !scope.DataKinds().CreatesVolumes(set) })
	if err != nil || len(sets) == 0 {
		return err
	}
	return &deletion.DataLossError{
		Change:  "replace",
		Objects: []object.ID{{Group: group, Kind: poolKind.Kind, Name: pool}},
		Along:   object.Enumerate(typed.IDsOf(sets)) + ", which would come back on empty PVCs",
	}
}
