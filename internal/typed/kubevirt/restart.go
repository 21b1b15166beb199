package kubevirt

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"
	virtclient "kubevirt.io/client-go/kubevirt/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Restart replaces the instance of a running VM. If the site waits, it returns once the new one is up.
func Restart(ctx context.Context, scope *typed.Scope, meta typed.Meta) error {
	v := &VM{Meta: meta}
	if _, err := scope.Existing(ctx, v.Main()); err != nil {
		return err
	}
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return err
	} else if instance == nil {
		return fmt.Errorf("%s is not running", v.Main())
	}
	if err := v.replace(ctx, scope, instance.GetUID()); err != nil || !scope.Wait {
		return err
	}
	if err := scope.Await(ctx, v.isUp(instance.GetUID()), v.instanceID()); err != nil {
		return fmt.Errorf("%w%s", err, v.explain(ctx, scope))
	}
	return nil
}

// replace looks before each attempt, so that a lost reply does not restart the next instance too.
func (v *VM) replace(ctx context.Context, scope *typed.Scope, uid types.UID) error {
	client, err := virtclient.NewForConfig(scope.Client().Config())
	if err != nil {
		return err
	}
	err = scope.Client().Persist(ctx, func(ctx context.Context) error {
		instance, err := scope.Get(ctx, v.instanceID())
		if instance == nil || instance.GetUID() != uid || instance.GetDeletionTimestamp() != nil {
			return err
		}
		return client.VirtualMachines(v.Namespace).Restart(ctx, v.Name, &virtv1.RestartOptions{})
	})
	if err != nil {
		return fmt.Errorf("restarting %s: %w", v.Main(), err)
	}
	return nil
}
