package operators_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/operators"
)

func TestKnownKindsAreProtectedFromPruning(t *testing.T) {
	for name, isProtected := range map[string]bool{
		"DataVolume.cdi.kubevirt.io/ns/a":            true,
		"VirtualMachine.kubevirt.io/ns/a":            true,
		"JivaVolume.openebs.io/ns/a":                 true,
		"CDI.cdi.kubevirt.io/a":                      true,
		"KubeVirt.kubevirt.io/ns/a":                  true,
		"JivaVolumePolicy.openebs.io/ns/a":           false,
		"LightrunJavaAgent.agents.lightrun.com/ns/a": false,
	} {
		t.Run(name, func(t *testing.T) {
			id, err := object.ParseID(name)
			require.NoError(t, err)
			live := &unstructured.Unstructured{}
			live.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
			require.Equal(t, isProtected, operators.Known.DataKinds.HoldsData(live))

			prior := inventory.FromNames("owner", []object.ID{id}, operators.Known.DataKinds)
			_, err = engine.NewPlan(engine.Declaration{}, prior)
			if isProtected {
				require.ErrorAs(t, err, new(*deletion.DataLossError))
				require.ErrorContains(t, err, name)
			} else {
				require.NoError(t, err)
			}
			_, err = engine.NewPlan(engine.Declaration{Policy: engine.Policy{AllowDataLoss: true}}, prior)
			require.NoError(t, err)
		})
	}
}
