package uniteddeployment

import (
	"testing"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

// modelOf returns the model for arguments that are written as YAML. Those that are omitted are null.
func modelOf(t *testing.T, text string) *model {
	t.Helper()
	var arguments attr.Arguments
	require.NoError(t, yaml.Unmarshal([]byte("{"+text+"}"), &arguments))
	return modelFrom(t, arguments)
}

func modelFrom(t *testing.T, arguments attr.Arguments) *model {
	t.Helper()
	value := func(name string) fwattr.Value {
		converted, err := attr.ConvertTo(t.Context(), resourceSchema().Attributes[name].GetType(), arguments[name])
		require.NoError(t, err)
		return converted
	}
	return &model{
		Selector:             value("selector").(types.Map),
		DeploymentSpec:       value("deployment_spec").(types.Dynamic),
		StatefulSetSpec:      value("statefulset_spec").(types.Dynamic),
		Pools:                value("pools").(types.Map),
		PoolSelector:         value("pool_selector").(types.Map),
		RevisionHistoryLimit: value("revision_history_limit").(types.Int64),
		Kind:                 value("kind").(types.String),
	}
}

func TestImportArgumentsGiveTheSameWorkload(t *testing.T) {
	meta := typed.Meta{Namespace: "default"}
	east := openyurt.Placement{
		Replicas:         new(int64(2)),
		Tolerations:      []corev1.Toleration{{Key: "edge", Operator: "Exists"}},
		NodeSelectorTerm: []corev1.NodeSelectorRequirement{{Key: "disk", Operator: "In", Values: []string{"ssd"}}},
		Images:           map[string]string{"app": "app:2"},
		Patch:            typed.Fields{"spec": typed.Fields{"paused": true}},
	}
	for name, workload := range map[string]*openyurt.Workload{
		"Deployments in pools": {
			Meta:                 meta,
			Kind:                 openyurt.UnitedDeployment,
			Selector:             map[string]string{"app": "web"},
			Template:             openyurt.Template{Kind: object.Deployment, Spec: typed.Fields{"replicas": int64(2)}},
			Pools:                map[string]openyurt.Placement{"east": east, "west": {}},
			RevisionHistoryLimit: new(int64(3)),
		},
		"StatefulSets by selector": {
			Meta:         meta,
			Kind:         openyurt.YurtAppSet,
			Template:     openyurt.Template{Kind: object.StatefulSet, Spec: typed.Fields{"serviceName": "web"}},
			PoolSelector: map[string]string{"side": "east"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := modelFrom(t, importArguments(workload)).Reconciler(t.Context(), nil)
			require.NoError(t, err)
			require.Equal(t, workload, got)
		})
	}
}

func TestInvalidArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`deployment_spec: {a: 1}, statefulset_spec: {a: 1}`: "only one of deployment_spec and statefulset_spec",
		`deployment_spec: text`:                             "deployment_spec: it must be an object",
		`pools: {east: {patch: "[{op: add}]"}}`:             "east.patch:1: this is a list",
		`pools: {east: {patch: "a: 1\n---\nb: 2"}}`:         "east.patch has several YAML documents",
	} {
		_, err := modelOf(t, arguments).Reconciler(t.Context(), nil)
		require.ErrorContains(t, err, want)
	}
}

func TestPlannedKind(t *testing.T) {
	unknown := types.StringUnknown()
	appSet := types.StringValue(openyurt.YurtAppSet)
	for name, tc := range map[string]struct {
		prior, config string
		want          types.String
	}{
		"not chosen yet":        {"", "pools: {}", unknown},
		"kept":                  {"kind: YurtAppSet", "pool_selector: {a: b}", appSet},
		"configured":            {"kind: UnitedDeployment", "pools: {}, kind: YurtAppSet", appSet},
		"cannot name pools":     {"kind: YurtAppDaemon", "pools: {}", unknown},
		"cannot use a selector": {"kind: UnitedDeployment", "pool_selector: {a: b}", unknown},
	} {
		t.Run(name, func(t *testing.T) {
			config := modelOf(t, tc.config)
			workload, err := config.Reconciler(t.Context(), modelOf(t, tc.prior))
			require.NoError(t, err)
			planned := *config
			planned.PlanComputed(workload, config, nil)
			require.Equal(t, tc.want, planned.Kind)
		})
	}
}

func TestStatusIsKnownAfterApply(t *testing.T) {
	m := modelOf(t, "")
	m.PlanComputed(nil, m, nil)
	children := map[string]string{"east": "web-east-x"}
	m.SetStatus(openyurt.WorkloadStatus{Kind: "YurtAppSet", ReadyReplicas: 3, Children: children}, attr.Observer{})
	require.Equal(t, types.StringValue("YurtAppSet"), m.Kind)
	require.Equal(t, types.Int64Value(3), m.ReadyReplicas)
	require.Equal(t, children, attr.StringMap(m.Workloads))
}
