package kubevirt

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func requireYAML(t *testing.T, want string, value any) {
	t.Helper()
	got, err := yaml.Marshal(value)
	require.NoError(t, err)
	require.YAMLEq(t, want, string(got))
}

// newVM returns the running VM ns/vm.
func newVM(disks ...Disk) *VM {
	return &VM{
		Meta:    typed.Meta{Namespace: "ns", Name: "vm"},
		Cores:   1,
		Memory:  resource.MustParse("1Gi"),
		Disks:   disks,
		Running: true,
	}
}

func newDisk(name, capacity string, origin Origin) Disk {
	return Disk{Name: name, Capacity: resource.MustParse(capacity), Origin: origin}
}

// build returns the VM's objects as the engine would send them, by Kind/name.
func build(t *testing.T, v *VM, facts Facts) map[string]*unstructured.Unstructured {
	t.Helper()
	desired, err := v.Build(facts)
	require.NoError(t, err)
	objects := map[string]*unstructured.Unstructured{}
	for _, o := range desired.Objects {
		u := o.Object
		object.Normalize(u)
		objects[u.GetKind()+"/"+u.GetName()] = u
	}
	return objects
}

func requireError(t *testing.T, want string, err error) {
	t.Helper()
	if want == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, want)
	}
}
