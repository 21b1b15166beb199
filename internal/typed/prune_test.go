package typed_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// fixedObjects is a typed resource with fixed objects. It has only the methods that an apply calls.
type fixedObjects struct {
	typed.Reconciler[struct{}, struct{}]
	objects   []engine.Object
	postApply func(context.Context, *typed.Scope) error
}

func (fixedObjects) Preflight(context.Context, *typed.Scope) (struct{}, error) {
	return struct{}{}, nil
}

func (r fixedObjects) Build(struct{}) (typed.Desired, error) {
	return typed.Desired{Main: object.IDOf(r.objects[0].Object), Objects: r.objects}, nil
}

func (r fixedObjects) PostApply(ctx context.Context, scope *typed.Scope, _ struct{}, _ engine.Snapshot) error {
	return r.postApply(ctx, scope)
}

func (fixedObjects) Observe(context.Context, *typed.Scope, *unstructured.Unstructured) (
	struct{}, []drift.Finding, error,
) {
	return struct{}{}, nil, nil
}

func TestTypedResourcePrunesAfterItsWait(t *testing.T) {
	r := enginetest.Typed[struct{}, struct{}]{Resource: enginetest.New(t)}
	r.AllowDataLoss = true
	// The volume's PVC and ConfigMap have the given name. Its wait ends with the given error once the PVC is bound.
	volume := func(name string, waitErr error) fixedObjects {
		pv := `{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS},
			spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
			hostPath: {path: /tmp}, claimRef: {namespace: $NS, name: ` + name + `}}}`
		claim := object.ID{Kind: object.PVC.Kind, Namespace: r.Namespace, Name: name}
		name += ", namespace: $NS"
		return fixedObjects{
			objects: r.Declare(pv, acctest.PVC(name, "$NS"), acctest.ConfigMap(name, "1")).Objects,
			postApply: func(ctx context.Context, scope *typed.Scope) error {
				err := scope.Rebind(ctx, r.Namespace, claim)
				return cmp.Or(err, scope.Await(ctx, readiness.Evaluate, claim), waitErr)
			},
		}
	}
	r.TryApply(volume("old", nil)).Succeeded()
	r.TryApply(volume("data", errors.New("not ready"))).FailedWith("not ready")
	require.Equal(t, "Bound", r.Field("PersistentVolumeClaim/data", ".status.phase"), "the old PVC was in the way")
	require.NotNil(t, r.Get("ConfigMap/old"))
	r.TryApply(volume("data", nil)).Succeeded()
	require.Nil(t, r.Get("ConfigMap/old"))
}
