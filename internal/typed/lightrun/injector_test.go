package lightrun

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
)

// patched is the metadata of a workload that has the agent "a".
const patched = "annotations: {lightrun.com/lightrunjavaagent: a}"

func options(value string) string { return fmt.Sprintf("{name: OPTIONS, value: %q}", value) }

func requireEnv(t *testing.T, want string, workload *unstructured.Unstructured) {
	t.Helper()
	wantEnv := object.Maps(typedtest.Fields(t, "{env: ["+want+"]}"), "env")
	require.Equal(t, wantEnv, object.Maps(containersOf(workload)[0], "env"))
}

func TestInjectorWithout(t *testing.T) {
	const recorded = "annotations: {lightrun.com/lightrunjavaagent: a, lightrun.com/patched-env-value: '" +
		agentPath + "'}"
	for name, c := range map[string]struct{ metadata, live, want string }{
		"appended":           {patched, options("-Xmx1g " + agentPath), options("-Xmx1g")},
		"with flags":         {patched, options("-Xmx1g " + agentPath + "=--a --b"), options("-Xmx1g")},
		"whole variable":     {patched, options(agentPath), ""},
		"empty variable":     {patched, options(" " + agentPath), "{name: OPTIONS}"},
		"other variable":     {patched, options("-Xmx1g"), options("-Xmx1g")},
		"followed by others": {recorded, options("-Xmx1g " + agentPath + " -Xms1g"), options("-Xmx1g -Xms1g")},
		"no agent":           {"", options(agentPath), options(agentPath)},
	} {
		t.Run(name, func(t *testing.T) {
			live := typedtest.Object(t, deployment(c.metadata, c.live))
			requireEnv(t, c.want, Injector{}.Without(live))
			requireEnv(t, c.live, live)
		})
	}
}

func TestInjectorCarry(t *testing.T) {
	const managed = patched + `, managedFields: [{manager: ours, operation: Apply, fieldsType: FieldsV1, fieldsV1:
		{"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:env":
		{'k:{"name":"OPTIONS"}': {".": {}, "f:name": {}}}}}}}}}}]`
	const fromSecret = "{name: OPTIONS, valueFrom: {secretKeyRef: {name: a}}}"
	for name, c := range map[string]struct{ metadata, declared, want string }{
		"declared":           {patched, options("-Xmx2g"), options("-Xmx2g " + agentPath)},
		"already declared":   {patched, options(agentPath), options(agentPath)},
		"valueFrom":          {patched, fromSecret, fromSecret},
		"never declared":     {patched, "", ""},
		"no longer declared": {managed, "", options(agentPath)},
		"no agent":           {"", options("-Xmx2g"), options("-Xmx2g")},
	} {
		t.Run(name, func(t *testing.T) {
			live := typedtest.Object(t, deployment(c.metadata, options("-Xmx1g "+agentPath)))
			content := typedtest.Object(t, deployment("", c.declared))
			Injector{}.Carry(live, content, "ours")
			requireEnv(t, c.want, content)
		})
	}
}
