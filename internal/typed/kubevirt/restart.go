package kubevirt

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"
	virtclient "kubevirt.io/client-go/kubevirt/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const restartRequired = string(virtv1.VirtualMachineRestartRequired)

// Restart replaces the instance of a running VM. If scope.Wait is true, it returns once the new instance is running.
func Restart(ctx context.Context, scope *typed.Scope, meta typed.Meta) error {
	v := &VM{Meta: meta}
	if _, err := scope.GetExisting(ctx, v.Main()); err != nil {
		return err
	}
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return err
	}
	if instance == nil {
		return fmt.Errorf("%s is not running, so it cannot be restarted. To start it, set running = true", v.Main())
	}
	err = v.requestRestart(ctx, scope, instance.GetUID())
	if err != nil || !scope.Wait {
		return err
	}
	err = scope.Await(ctx, instanceRunning(instance.GetUID()), v.instanceID())
	return v.explain(ctx, scope, err)
}

// requestRestart calls the restart subresource. Before each attempt it checks that the instance is still there,
// so that a retry after a lost response does not restart the next instance too.
func (v *VM) requestRestart(ctx context.Context, scope *typed.Scope, uid types.UID) error {
	client, err := virtclient.NewForConfig(scope.Client().Config())
	if err != nil {
		return err
	}
	err = scope.Client().RetryRequest(ctx, func(ctx context.Context) error {
		instance, err := scope.Get(ctx, v.instanceID())
		if instance == nil || instance.GetUID() != uid || isTerminating(instance) {
			return err
		}
		return client.VirtualMachines(v.Namespace).Restart(ctx, v.Name, &virtv1.RestartOptions{})
	})
	if err != nil {
		return fmt.Errorf("restarting %s: %w", v.Main(), err)
	}
	return nil
}

// restartIfDue restarts the VM after an apply, or warns that it needs a restart. It returns the UID of the
// instance that is being replaced, if any.
func (v *VM) restartIfDue(ctx context.Context, scope *typed.Scope) (types.UID, error) {
	instance, err := scope.Get(ctx, v.instanceID())
	if instance == nil || !v.Running || (!scope.Wait && !v.RestartOnChange) {
		return "", err
	}
	var vm *unstructured.Unstructured
	err = scope.Await(ctx, func(live *unstructured.Unstructured) readiness.Result {
		vm = live
		return generationSeen(live)
	}, v.Main())
	if err != nil || isTerminating(instance) {
		return instance.GetUID(), err
	}
	switch v.decideRestart(vm, instance, readNode(ctx, scope, vm, instance)) {
	case restartNow:
		return instance.GetUID(), v.requestRestart(ctx, scope, instance.GetUID())
	case restartLater:
		scope.Warn("The VM needs a restart", "%s keeps running with its previous settings until it is restarted. "+
			"Set restart_on_change = true to restart it during the apply.", v.Main())
	case noRestart:
	}
	return "", nil
}

type restartDecision int

const (
	noRestart restartDecision = iota
	restartNow
	// restartLater leaves the restart to the user.
	restartLater
)

// decideRestart decides whether to restart the VM. If an outdated instance has not started yet, it is replaced even
// without RestartOnChange. Such an instance has nothing to lose, and the change may be exactly what it needs in
// order to start.
func (v *VM) decideRestart(vm, instance, node *unstructured.Unstructured) restartDecision {
	needed := v.needsRestart(vm, instance, node)
	switch {
	case !hasStarted(instance) && (needed || !instanceIsCurrent(vm)):
		return restartNow
	case !needed:
		return noRestart
	case v.RestartOnChange:
		return restartNow
	default:
		return restartLater
	}
}

// needsRestart reports whether the instance runs with outdated settings. The node may be nil.
//
// KubeVirt's RestartRequired condition misses three changes: new cloud-init data, the label that the Service
// selects, and a node selector that excludes the current node. KubeVirt treats that last change as a live update,
// although no migration may follow.
func (v *VM) needsRestart(vm, instance, node *unstructured.Unstructured) bool {
	revision := object.String(vm.Object, "spec", "template", "metadata", "annotations", cloudInitAnnotation)
	cloudInitChanged := revision != instance.GetAnnotations()[cloudInitAnnotation]
	lacksServiceLabel := v.Service != nil && instance.GetLabels()[vmLabel] == ""
	onWrongNode := node != nil && !nodeSelectorOf(vm).Matches(labels.Set(node.GetLabels()))
	return hasCondition(vm, restartRequired) || cloudInitChanged || lacksServiceLabel || onWrongNode
}

// readNode returns the instance's node. It returns nil if the VM may run on any node, or the node cannot be read.
func readNode(
	ctx context.Context, scope *typed.Scope, vm, instance *unstructured.Unstructured,
) *unstructured.Unstructured {
	name := nodeNameOf(instance)
	if name == "" || nodeSelectorOf(vm).Empty() {
		return nil
	}
	node, _ := scope.Get(ctx, object.ID{Kind: object.Node.Kind, Name: name})
	return node
}

func nodeSelectorOf(vm *unstructured.Unstructured) labels.Selector {
	selector, _, _ := unstructured.NestedStringMap(vm.Object, "spec", "template", "spec", "nodeSelector")
	return labels.SelectorFromSet(selector)
}

// instanceIsCurrent reads observedGeneration, which stays at the generation that the instance was created from.
func instanceIsCurrent(vm *unstructured.Unstructured) bool {
	return object.Int64(vm.Object, "status", "observedGeneration") >= vm.GetGeneration()
}

func hasStarted(instance *unstructured.Unstructured) bool {
	phase := virtv1.VirtualMachineInstancePhase(phaseOf(instance))
	return phase != virtv1.VmPhaseUnset && phase != virtv1.Pending && phase != virtv1.Scheduling
}
