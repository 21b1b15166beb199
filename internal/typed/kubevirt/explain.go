package kubevirt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const kvmDevice = "devices.kubevirt.io/kvm"

// explain adds the state of the VM, its pods and its PVCs to the error of a failed wait, because the
// cause is often not in the object that was waited for. It returns nil for a nil error.
func (v *VM) explain(ctx context.Context, scope *typed.Scope, err error) error {
	if err == nil {
		return nil
	}
	brief, cancel := typed.ExplainContext(ctx)
	defer cancel()
	var details string
	if vm, _ := scope.Get(brief, v.Main()); vm != nil {
		status := printableStatus(vm) + conditionProblems(vm, "Failure", "PodScheduled", "Synchronized")
		details = fmt.Sprintf("\n  %s: %s", v.Main(), scope.Redact(vm, status))
	}
	query := kube.ListOptions{Namespace: v.Namespace, LabelSelector: VMLabel + "=" + v.Name}
	pods, _ := scope.List(brief, object.Pod, query)
	details += scope.Explain(ctx, typed.IDsOf(pods)...) + v.explainPVCs(brief, scope)

	// If the pod is gone or cannot be read, only the scheduler's message shows that the VM needs the KVM device.
	needsKVM := slices.ContainsFunc(pods, requestsKVM) || strings.Contains(details, kvmDevice)
	if needsKVM && clusterLacksKVM(brief, scope) {
		details += "\n\nNo node offers KVM. Enable /dev/kvm on a node, or set emulation = true in the kubevirt module"
	}
	return fmt.Errorf("%w%s", err, details)
}

// explainPVCs says why the PVCs that the imports need are not bound.
func (v *VM) explainPVCs(ctx context.Context, scope *typed.Scope) string {
	var needed []object.ID
	var advice strings.Builder
	for _, d := range v.dataVolumeDisks() {
		target := v.importTarget(ctx, scope, d)
		scratch := scratchOf(target)
		needed = append(needed, target, scratch)
		if pvc, _ := scope.Get(ctx, scratch); pvc != nil && readiness.Evaluate(pvc).State != readiness.Ready {
			fmt.Fprintf(&advice, "\n\nThe import of %s has no scratch space, because %s is not bound. Give the "+
				"cluster a default StorageClass that provisions volumes, or set scratchSpaceStorageClass in CDI's "+
				"settings", d.Name, scratch)
		}
	}
	return scope.Explain(ctx, needed...) + advice.String()
}

// importTarget names the PVC that CDI imports a disk into. On a CSI class that is a temporary PVC, whose volume goes to
// the disk's own PVC afterwards.
func (v *VM) importTarget(ctx context.Context, scope *typed.Scope, d Disk) object.ID {
	if pvc, _ := scope.Get(ctx, v.pvcID(d)); pvc != nil {
		prime := v.ID(object.PVC, "prime-"+string(pvc.GetUID()))
		if found, _ := scope.Get(ctx, prime); found != nil {
			return prime
		}
	}
	return v.pvcID(d)
}

// conditionProblems returns "; Type: message" for each of the given conditions that reports a problem.
// Failure reports a problem when it is true, and every other condition when it is not.
func conditionProblems(u *unstructured.Unstructured, conditionTypes ...string) string {
	var text strings.Builder
	for _, condition := range object.Maps(u.Object, "status", "conditions") {
		conditionType := object.String(condition, "type")
		message := cmp.Or(object.String(condition, "message"), object.String(condition, "reason"))
		isProblem := condition["status"] != "True"
		if conditionType == "Failure" {
			isProblem = !isProblem
		}
		if isProblem && message != "" && slices.Contains(conditionTypes, conditionType) {
			fmt.Fprintf(&text, "; %s: %s", conditionType, message)
		}
	}
	return text.String()
}

func requestsKVM(pod *unstructured.Unstructured) bool {
	return slices.ContainsFunc(object.Maps(pod.Object, "spec", "containers"), func(container typed.Fields) bool {
		return object.Field(container, "resources", "limits", kvmDevice) != nil
	})
}

// clusterLacksKVM returns false if the nodes cannot be listed.
func clusterLacksKVM(ctx context.Context, scope *typed.Scope) bool {
	nodes, err := scope.List(ctx, object.Node, kube.ListOptions{})
	return err == nil && !slices.ContainsFunc(nodes, offersKVM)
}

func offersKVM(node *unstructured.Unstructured) bool {
	allocatable := object.String(node.Object, "status", "allocatable", kvmDevice)
	return allocatable != "" && allocatable != "0"
}
