package nodepool

import (
	"testing"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

// modelOf returns the model for the arguments. Those that are omitted are null.
func modelOf(t *testing.T, arguments attr.Arguments) *model {
	t.Helper()
	value := func(name string) fwattr.Value {
		converted, err := attr.ConvertTo(t.Context(), resourceSchema().Attributes[name].GetType(), arguments[name])
		require.NoError(t, err)
		return converted
	}
	return &model{
		Model:           typedresource.Model{Name: types.StringValue("east")},
		Type:            value("type").(types.String),
		Nodes:           value("nodes").(types.Set),
		NodeLabels:      value("node_labels").(types.Map),
		NodeAnnotations: value("node_annotations").(types.Map),
		NodeTaints:      value("node_taints").(types.List),
		EdgeWorkerLabel: value("edge_worker_label").(types.Bool),
		Autonomy:        value("autonomy").(types.String),
	}
}

func TestImportArgumentsGiveTheSamePool(t *testing.T) {
	meta := typed.Meta{Name: "east"}
	for name, pool := range map[string]*openyurt.Pool{
		"membership left to others": {Meta: meta, Type: openyurt.EdgePool},
		"no members":                {Meta: meta, Type: openyurt.EdgePool, Nodes: []string{}},
		"autonomy":                  {Meta: meta, Type: openyurt.EdgePool, Autonomy: "24h"},
		"every argument": {
			Meta:  meta,
			Type:  openyurt.CloudPool,
			Nodes: []string{"n1", "n2"},
			NodeAttributes: openyurt.NodeAttributes{
				Labels:      map[string]string{"site": "a"},
				Annotations: map[string]string{"note": "b"},
				Taints: []corev1.Taint{
					{Key: "a", Effect: "NoSchedule"},
					{Key: "b", Value: "c", Effect: "NoExecute"},
				},
			},
			LabelEdgeWorkers: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := modelOf(t, importArguments(pool)).Reconciler(t.Context(), nil)
			require.NoError(t, err)
			require.Equal(t, pool, got)
		})
	}
}

func TestImportOmitsDefaults(t *testing.T) {
	pool := &openyurt.Pool{NodeAttributes: openyurt.NodeAttributes{Labels: map[string]string{}}}
	require.Equal(t, modelOf(t, nil), modelOf(t, importArguments(pool)))
}

func TestOnlyARealChangeOfTypeReplacesThePool(t *testing.T) {
	unset := modelOf(t, nil).Location()
	require.Equal(t, unset, modelOf(t, attr.Arguments{"type": "Edge"}).Location())
	require.NotEqual(t, unset, modelOf(t, attr.Arguments{"type": "Cloud"}).Location())
}

func TestCountsAreKnownAfterApply(t *testing.T) {
	m := modelOf(t, nil)
	m.PlanComputed(nil, m, nil)
	m.SetStatus(openyurt.PoolStatus{ReadyNodes: 2, NotReadyNodes: 1}, attr.Observer{})
	require.Equal(t, types.Int64Value(2), m.ReadyNodes)
	require.Equal(t, types.Int64Value(1), m.NotReadyNodes)
}
