package agentinjection

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/modeltest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

func readAgent(t *testing.T, arguments attr.Arguments) *lightrun.Agent {
	m := modeltest.Read[model](t, New(), modeltest.With(arguments, attr.Arguments{"name": "a"}))
	agent, err := m.Reconciler(t.Context(), nil)
	require.NoError(t, err)
	return agent
}

func TestReconcilerFillsInDefaults(t *testing.T) {
	got := readAgent(t, attr.Arguments{
		"workload":         attr.Arguments{"name": "shop"},
		"containers":       []string{"app"},
		"server_hostname":  "lightrun.test",
		"credentials_wo":   attr.Arguments{"lightrun_key": "k\r\n", "pinned_cert_hash": "h\n"},
		"wo_version":       "1",
		"restart_triggers": map[string]string{"key": "2"},
	})
	require.Equal(t, &lightrun.Agent{
		Meta: typed.Meta{Namespace: "default", Name: "a"},
		Spec: lightrun.Spec{
			WorkloadType:   "Deployment",
			WorkloadName:   "shop",
			Containers:     []string{"app"},
			SecretName:     "a-lightrun",
			ServerHostname: "lightrun.test",
			Variable:       "JAVA_TOOL_OPTIONS",
			InitContainer: lightrun.InitContainer{
				Image:      "lightruncom/k8s-operator-init-java-agent-linux:latest",
				VolumeName: "lightrun-agent-init",
				MountPath:  "/lightrun",
			},
		},
		Credentials:        &lightrun.Credentials{Key: "k", PinnedCertHash: "h"},
		CredentialsVersion: "1",
		RestartTriggers:    map[string]string{"key": "2"},
	}, got)
}

func TestReconcilerAndImportAreInverses(t *testing.T) {
	want := &lightrun.Agent{
		Meta: typed.Meta{Namespace: "default", Name: "a"},
		Spec: lightrun.Spec{
			WorkloadType:   "StatefulSet",
			WorkloadName:   "shop",
			Containers:     []string{"app", "side"},
			SecretName:     "secret",
			ServerHostname: "lightrun.test",
			Variable:       "JAVA_OPTS",
			AgentName:      "agent",
			Tags:           []string{"a b"},
			Config:         map[string]string{"key": "value"},
			CLIFlags:       "--flag",
			SecretsAsFiles: new(false),
			InitContainer: lightrun.InitContainer{
				Image:      "init",
				PullPolicy: "Never",
				VolumeName: "v",
				MountPath:  "/v",
			},
		},
	}
	require.Equal(t, want, readAgent(t, importArguments(want)))
}

func TestApplySetsThePlannedStatus(t *testing.T) {
	m := &model{Status: types.StringValue("ReconcileFailed")}
	m.PlanComputed(nil, m, nil)
	m.SetStatus("Ready", attr.Observer{})
	require.Equal(t, "Ready", m.Status.ValueString())
}
