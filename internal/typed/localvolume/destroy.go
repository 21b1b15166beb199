package localvolume

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Destroy deletes the PVC if the resource manages it, and then the PersistentVolume.
func (v *Volume) Destroy(ctx context.Context, scope *typed.Scope) error {
	if err := v.checkUnused(ctx, scope); err != nil {
		return err
	}
	if err := scope.Remove(ctx, object.PVC); err != nil {
		return err
	}
	return scope.Remove(ctx, object.PV)
}

// checkUnused fails if the volume is bound to a PVC that will remain. Deleting such a volume would leave it
// Terminating, which cannot be undone.
func (v *Volume) checkUnused(ctx context.Context, scope *typed.Scope) error {
	pv, err := scope.Get(ctx, v.Main())
	if err != nil || !scope.WillDelete(pv) || phaseOf(pv) != string(corev1.VolumeBound) {
		return err
	}
	pvc, err := scope.Get(ctx, typed.BoundPVC(pv).ID())
	if err != nil || pvc == nil || object.IsTerminating(pvc) || scope.WillDelete(pvc) {
		return err
	}
	return fmt.Errorf("nothing was deleted, because %s is bound to %s. "+
		"Delete that PVC first, and then destroy again. "+
		`To keep the volume instead, first apply on_destroy = "keep", and then destroy again`,
		v.Main(), object.IDOf(pvc))
}
