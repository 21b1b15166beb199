package vmsnapshot

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

// journal is all that a restore has left to do once the new volumes exist. It is stored as JSON in the VM's
// kubevirt.RestoreAnnotation, from the write that stops the VM to the write that starts it again.
type journal struct {
	Snapshot string `json:"snapshot"`
	Swaps    []swap `json:"swaps"`
	power

	// identity holds the firmware's UUID and serial number if the VM has been recreated since the snapshot. The
	// restored guest needs its old values: with new ones cloud-init would run again, and the TPM's state is stored
	// under the UUID.
	identity typed.Fields
}

// power is how the VM was run before the restore.
type power struct {
	// RunStrategy is empty if the VM has the deprecated spec.running instead.
	RunStrategy virtv1.VirtualMachineRunStrategy `json:"runStrategy,omitempty"`
	// Starts is true if the VM is to run afterwards.
	Starts bool `json:"starts,omitempty"`
}

// powerOf returns how a VM is run now. The instance may be nil.
func powerOf(vm, instance *unstructured.Unstructured) power {
	strategy := virtv1.VirtualMachineRunStrategy(object.String(vm.Object, "spec", "runStrategy"))
	switch strategy {
	case "":
		return power{Starts: object.Field(vm.Object, "spec", "running") == true}
	case virtv1.RunStrategyAlways, virtv1.RunStrategyHalted:
		return power{strategy, strategy == virtv1.RunStrategyAlways}
	default:
		isRunning := instance != nil && !object.IsTerminating(instance) &&
			!new(typed.FromFields[virtv1.VirtualMachineInstance](instance.Object)).IsFinal()
		return power{strategy, isRunning}
	}
}

// halted returns the fields of the spec that stop the VM.
func (p power) halted() typed.Fields {
	switch {
	case p.RunStrategy == "":
		return typed.Fields{"running": false}
	case p.RunStrategy == virtv1.RunStrategyRerunOnFailure && !p.Starts:
		return typed.Fields{} // A change back to this strategy would start the VM.
	default:
		return typed.Fields{"runStrategy": virtv1.RunStrategyHalted}
	}
}

func (p power) resumed() typed.Fields {
	if p.RunStrategy == "" {
		return typed.Fields{"running": p.Starts}
	}
	return typed.Fields{"runStrategy": p.RunStrategy}
}

// journalOf returns nil if no restore of the VM is under way.
func journalOf(vm *unstructured.Unstructured) (*journal, error) {
	text := vm.GetAnnotations()[kubevirt.RestoreAnnotation]
	if text == "" {
		return nil, nil
	}
	j := &journal{}
	if err := json.Unmarshal([]byte(text), j); err != nil {
		return nil, fmt.Errorf("the annotation %s of %s has been edited, and cannot be read: %w. "+
			"Undo the edit, or remove the annotation", kubevirt.RestoreAnnotation, object.IDOf(vm), err)
	}
	return j, nil
}

func (j *journal) String() string {
	text, _ := json.Marshal(j) // Its types always encode.
	return string(text)
}

func (j *journal) previousPVCs() []string {
	var names []string
	for _, s := range j.Swaps {
		names = append(names, s.Previous.Name)
	}
	return names
}

// begin stops the VM and stores the journal in one write, so that a killed restore cannot forget that the VM ran.
func (r restore) begin(ctx context.Context, j *journal) error {
	if err := kubevirt.KeepMACAddresses(ctx, r.scope, r.Meta); err != nil {
		return err
	}
	instance, err := r.scope.Get(ctx, r.instanceID())
	if err != nil {
		return err
	}
	var stored string
	err = r.scope.Patch(ctx, r.vmID(), func(vm *unstructured.Unstructured) typed.Fields {
		stored = vm.GetAnnotations()[kubevirt.RestoreAnnotation]
		if stored != "" {
			return nil
		}
		j.power = powerOf(vm, instance)
		stored = j.String()
		spec := j.halted()
		if j.identity != nil {
			spec["template"] = typed.Fields{"spec": typed.Fields{"domain": typed.Fields{"firmware": j.identity}}}
		}
		patch := annotationPatch(kubevirt.RestoreAnnotation, stored)
		patch["spec"] = spec
		return patch
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w\n\nThe disks have not been changed. Run the action again", err)
	case stored != j.String():
		return fmt.Errorf("%s has been deleted, or another restore of it has begun. Wait for that to end", r.vmID())
	default:
		return nil
	}
}

// stop halts the VM again, in case someone has started it since the restore was killed.
func (r restore) stop(ctx context.Context, j *journal) error {
	if err := r.patchDuring(ctx, typed.Fields{"spec": j.halted()}); err != nil {
		return err
	}
	return r.scope.AwaitGone(ctx, r.instanceID())
}

// end gives the VM its run strategy back and removes the journal, again in one write.
func (r restore) end(ctx context.Context, j *journal) error {
	if j.Starts && j.RunStrategy == virtv1.RunStrategyManual { // Manual keeps an instance, but starts none.
		always := power{RunStrategy: virtv1.RunStrategyAlways}
		if err := r.patchDuring(ctx, typed.Fields{"spec": always.resumed()}); err != nil {
			return err
		}
		exists := func(*unstructured.Unstructured) readiness.Result { return readiness.Done }
		if err := r.scope.Await(ctx, exists, r.instanceID()); err != nil {
			return err
		}
	}
	patch := annotationPatch(kubevirt.RestoreAnnotation, nil)
	patch["spec"] = j.resumed()
	return r.patchDuring(ctx, patch)
}

// patchDuring patches the VM, unless the restore has been ended meanwhile.
func (r restore) patchDuring(ctx context.Context, patch typed.Fields) error {
	return r.scope.Patch(ctx, r.vmID(), func(vm *unstructured.Unstructured) typed.Fields {
		if vm.GetAnnotations()[kubevirt.RestoreAnnotation] == "" {
			return nil
		}
		return patch
	})
}
