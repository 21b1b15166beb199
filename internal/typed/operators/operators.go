// Package operators collects what the engine must know about the operators that the provider supports.
// That knowledge applies to every resource, because a blueprint or a chart may declare their objects too.
package operators

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

// Known is given to every engine.
var Known = engine.Operators{
	DataKinds: deletion.DataKinds{
		Volumes: []schema.GroupKind{
			{Group: "cdi.kubevirt.io", Kind: "DataVolume"},
			{Group: "kubevirt.io", Kind: "VirtualMachine"},
			{Group: "openebs.io", Kind: "JivaVolume"},
			{Group: "snapshot.kubevirt.io", Kind: "VirtualMachineSnapshot"},
		},
		Installations: []schema.GroupKind{
			{Group: "cdi.kubevirt.io", Kind: "CDI"},
			{Group: "kubevirt.io", Kind: "KubeVirt"},
		},
	},
	Injectors: []engine.Injector{lightrun.Injector{}, macaddress.Injector{}},
}
