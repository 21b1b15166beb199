package rollout

import (
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// execute runs a template as kubectl does.
func execute(t *testing.T, text, items string) string {
	t.Helper()
	var list map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("items:\n"+items), &list))
	var output strings.Builder
	require.NoError(t, template.Must(template.New("").Parse(text)).Execute(&output, list))
	return output.String()
}

func TestListedNodes(t *testing.T) {
	output := execute(t, nodeTemplate, `
- metadata:
    name: worker
    annotations: {kubewright.io/updating: kubelet, kubewright.io/cordoned: "true", other: role=true,
      kubewright.io/pending-settings: "kubelet,kube-proxy"}
  spec: {unschedulable: true}
  status: {nodeInfo: {kubeletVersion: v1.33.4}, conditions: [{type: Ready, status: Unknown}]}
- metadata: {name: cp, labels: {node-role.kubernetes.io/control-plane: ""}}
  spec: {}
  status:
    nodeInfo: {kubeletVersion: v1.34.3}
    conditions: [{type: DiskPressure, status: "False"}, {type: Ready, status: "True"}]`)
	require.Equal(t, []node{
		{name: "cp", isControlPlane: true, isReady: true, kubeletVersion: "1.34.3"},
		{
			name: "worker", isCordoned: true, kubeletVersion: "1.33.4",
			step: upgradingKubelet, isOurCordon: true, pending: []component{kubelet, proxy},
		},
	}, parseNodes(output))
}

func TestNodeWithoutAPodNetworkIsReadyOnlyIfNoneHasOne(t *testing.T) {
	const waiting = "name=a ready=False message=reason%3ANetworkPluginNotReady\n"
	require.True(t, parseNodes(waiting)[0].isReady)
	require.False(t, parseNodes(waiting + "name=b ready=True message=\n")[0].isReady)
}

func TestPodsWithoutController(t *testing.T) {
	require.Equal(t, "a bare\na owned\n", execute(t, podsWithoutController, `
- metadata: {namespace: a, name: bare}
- metadata: {namespace: a, name: controlled, ownerReferences: [{name: a}, {name: b, controller: true}]}
- metadata: {namespace: a, name: owned, ownerReferences: [{name: a}]}`))
}
