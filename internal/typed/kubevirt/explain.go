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

// troubles returns the messages of those of the conditions that tell of one: Failure if it holds, and the others if they do not.
func troubles(u *unstructured.Unstructured, conditionTypes ...string) (text string) {
	for _, condition := range object.Maps(u.Object, "status", "conditions") {
		kind, message := object.Text(condition, "type"), cmp.Or(object.Text(condition, "message"), object.Text(condition, "reason"))
		isTrouble := condition["status"] != "True"
		if kind == "Failure" {
			isTrouble = !isTrouble
		}
		if slices.Contains(conditionTypes, kind) && isTrouble && message != "" {
			text += "; " + kind + ": " + message
		}
	}
	return text
}

// explain tells of the VM and its pods, whichever of its parts a wait has failed on.
func (v *VM) explain(ctx context.Context, scope *typed.Scope) (text string) {
	brief, cancel := typed.Explaining(ctx)
	defer cancel()
	if vm, _ := scope.Get(brief, v.Main()); vm != nil {
		text = fmt.Sprintf("\n  %s: %s", v.Main(), scope.Hide(vm, statusOf(vm)+troubles(vm, "Failure", "PodScheduled", "Synchronized")))
	}
	pods, _ := scope.List(brief, object.Pod, kube.Query{Namespace: v.Namespace, LabelSelector: vmLabel + "=" + v.Name})
	text += scope.Explain(ctx, typed.IDsOf(pods)...)
	needsKVM := strings.Contains(text, kvmDevice) || slices.ContainsFunc(pods, func(pod *unstructured.Unstructured) bool {
		return object.Field(object.Maps(pod.Object, "spec", "containers")[0], "resources", "limits", kvmDevice) != nil
	})
	if needsKVM && !hasKVM(brief, scope) {
		text += "\n\nNo node offers KVM. Give one /dev/kvm, or set emulation = true in the kubevirt module"
	}
	for _, d := range v.ownDisks() {
		if scratch, _ := scope.Get(brief, v.scratchID(d)); scratch != nil && readiness.Of(scratch).State != readiness.Ready {
			text += fmt.Sprintf("\n\nThe import of %s has no scratch space, as %s is not bound. CDI needs a StorageClass that provisions volumes "+
				"for that: the default one, or scratchSpaceStorageClass in its settings", d.Name, object.IDOf(scratch))
		}
	}
	return text
}

const kvmDevice = "devices.kubevirt.io/kvm"

func hasKVM(ctx context.Context, scope *typed.Scope) bool {
	nodes, err := scope.List(ctx, object.Node, kube.Query{})
	return err != nil || slices.ContainsFunc(nodes, func(node *unstructured.Unstructured) bool {
		return cmp.Or(object.Text(node.Object, "status", "allocatable", kvmDevice), "0") != "0"
	})
}
