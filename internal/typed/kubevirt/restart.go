package kubevirt

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"
	virtclient "kubevirt.io/client-go/kubevirt/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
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
	if err := KeepMACAddresses(ctx, scope, meta); err != nil {
		return err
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
		if instance == nil || instance.GetUID() != uid || object.IsTerminating(instance) {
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
	if err != nil || object.IsTerminating(instance) {
		return instance.GetUID(), err
	}
	switch v.decideRestart(vm, instance, v.readStart(ctx, scope, vm, instance)) {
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
func (v *VM) decideRestart(vm, instance *unstructured.Unstructured, start instanceStart) restartDecision {
	needed := v.needsRestart(vm, instance, start)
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

// needsRestart reports whether the instance runs with outdated settings.
//
// KubeVirt's RestartRequired condition misses three changes: new cloud-init data, the label that the Service
// selects, and a node selector that excludes the current node. KubeVirt treats that last change as a live update,
// although no migration may follow.
func (v *VM) needsRestart(vm, instance *unstructured.Unstructured, start instanceStart) bool {
	revision := object.String(vm.Object, "spec", "template", "metadata", "annotations", cloudInitAnnotation)
	cloudInitChanged := revision != instance.GetAnnotations()[cloudInitAnnotation]
	lacksServiceLabel := v.Service != nil && instance.GetLabels()[VMLabel] == ""
	onWrongNode := start.node != nil && !nodeSelectorOf(vm).Matches(labels.Set(start.node.GetLabels()))
	specChanged := hasCondition(vm, restartRequired) && !onlyMACsWereFixed(vm, instance, start.spec)
	return specChanged || cloudInitChanged || lacksServiceLabel || onWrongNode
}

// onlyMACsWereFixed reports whether the template differs from the one that the instance started with only in MAC
// addresses that the instance has anyway. KubeVirt asks for a restart then, although it would change nothing.
func onlyMACsWereFixed(vm, instance *unstructured.Unstructured, started typed.Fields) bool {
	if started == nil {
		return false
	}
	current := withoutRunningMACs(templateSpec(vm), instance)
	started = withoutRunningMACs(started, instance)
	for _, field := range []string{"nodeSelector", "affinity", "tolerations"} { // These may have changed live since.
		if !reflect.DeepEqual(current[field], object.Field(instance.Object, "spec", field)) {
			return false
		}
		delete(current, field)
		delete(started, field)
	}
	return reflect.DeepEqual(current, started)
}

// withoutRunningMACs returns a copy of an instance's spec without the MAC addresses that the instance runs with.
func withoutRunningMACs(spec typed.Fields, instance *unstructured.Unstructured) typed.Fields {
	spec = typed.ToFields(spec)
	running := macaddress.Reported(instance)
	for _, device := range object.Maps(spec, "domain", "devices", "interfaces") {
		if macaddress.Equal(object.String(device, "macAddress"), running[object.String(device, "name")]) {
			delete(device, "macAddress")
		}
	}
	return spec
}

// instanceStart is where and how an instance started. Each field is nil if it does not matter or cannot be read.
type instanceStart struct {
	node *unstructured.Unstructured
	// spec is that of the VM's template at the time.
	spec typed.Fields
}

var revisionKind = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}

func (v *VM) readStart(ctx context.Context, scope *typed.Scope, vm, instance *unstructured.Unstructured) instanceStart {
	start := instanceStart{node: readNode(ctx, scope, vm, instance)}
	name := object.String(instance.Object, "status", "virtualMachineRevisionName")
	declared := object.Maps(instance.Object, "spec", "domain", "devices", "interfaces")
	lacksMAC := slices.ContainsFunc(declared, func(device typed.Fields) bool { return device["macAddress"] == nil })
	if name == "" || !lacksMAC || !hasCondition(vm, restartRequired) {
		return start
	}
	if revision, _ := scope.Get(ctx, v.ID(revisionKind, name)); revision != nil {
		start.spec = object.Map(revision.Object, "data", "spec", "template", "spec")
	}
	return start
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
