package rollout

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
)

// documents parses flow-style YAML documents that are separated by semicolons.
func documents(t *testing.T, text string) kubeadm.Documents {
	t.Helper()
	parsed, err := kubeadm.ParseConfig(strings.ReplaceAll(text, ";", "\n---\n"))
	require.NoError(t, err)
	return parsed
}

func ofKind(kind string) func(string) string {
	return func(fields string) string { return "{kind: " + kind + ", " + fields + "}" }
}

var (
	inCluster = ofKind(kubeadm.ClusterKind)
	inKubelet = ofKind(kubeadm.KubeletKind)
	inInit    = ofKind(kubeadm.InitKind)
)

func TestComponentsOfAChange(t *testing.T) {
	for _, test := range []struct{ config, want string }{
		{"", ""},
		{inKubelet(""), ""},
		{inKubelet("maxPods: 50"), "kubelet"},
		{inInit("nodeRegistration: {kubeletExtraArgs: [{name: v, value: '4'}]}"), "kubelet"},
		{inCluster("apiServer: {extraArgs: [{name: v, value: '4'}]}"), "kube-apiserver"},
		{inCluster("apiServer: {certSANs: [a]}"), "apiserver-certificate,kube-apiserver"},
		{inCluster("etcd: {local: {peerCertSANs: [a]}}, scheduler: {extraEnvs: []}"),
			"etcd-certificates,etcd,kube-scheduler"},
		{inCluster("certificateValidityPeriod: 100h, kubernetesVersion: v1.34.3"), ""},
		{"{kind: KubeProxyConfiguration, mode: nftables}", "kube-proxy"},
		{"{kind: JoinConfiguration, caCertPath: /a}", ""},
	} {
		before := kubeadm.Settings{Init: &kubeadm.Init{}}
		after := kubeadm.Settings{Init: &kubeadm.Init{}, Config: documents(t, test.config)}
		for _, paths := range [][]string{changedInSettings(before, after), changedInSettings(after, before)} {
			components, err := componentsFor(paths)
			require.NoError(t, err, test.config)
			assert.Equal(t, test.want, joinComponents(componentsOf(true, true, components)), test.config)
		}
	}
}

func TestComponentsOfANode(t *testing.T) {
	assert.Equal(t, "endpoint,kubelet,kube-proxy", joinComponents(componentsOf(false, false, allComponents)))
	assert.Equal(t, "kube-apiserver", joinComponents(componentsOf(true, false, []component{etcd, apiServer,
		apiServer})))
}

func TestRefusedSettings(t *testing.T) {
	const virtualIP = "192.0.2.100"
	type init = kubeadm.Init
	for _, test := range []struct {
		before, after init
		config, want  string
	}{
		{config: inCluster("networking: {dnsDomain: a}"), want: "ClusterConfiguration.networking.dnsDomain cannot " +
			"change"},
		{config: inCluster("etcd: {local: {dataDir: /a}}"), want: "etcd.local.dataDir"},
		{config: inCluster("etcd: {external: {endpoints: [a]}}"), want: "etcd.external.endpoints"},
		{config: inKubelet("maxPods: 9, cgroupDriver: cgroupfs"), want: "KubeletConfiguration.cgroupDriver"},
		{config: inInit("skipPhases: [addon]"), want: "InitConfiguration.skipPhases"},
		{after: init{ServiceCIDR: "10.0.0.0/8"}, want: "service_cidr"},
		{before: init{Endpoint: "a"}, after: init{Endpoint: "b"}, want: "except to its virtual_ip"},
		{before: init{Endpoint: "a"}, after: init{Endpoint: "192.0.2.1", VirtualIP: virtualIP}, want: "except to"},
		{before: init{VirtualIP: virtualIP}, after: init{Endpoint: virtualIP}, want: "Keep it at " + virtualIP},
		{before: init{Endpoint: "a"}, after: init{VirtualIP: virtualIP}},
		{before: init{Endpoint: "a"}, after: init{Endpoint: "a", VirtualIP: virtualIP}},
		{before: init{RestoreFrom: "a"}, after: init{RestoreFrom: "b"}},
	} {
		after := kubeadm.Settings{Init: &test.after, Config: documents(t, test.config)}
		if err := CheckSettings(kubeadm.Settings{Init: &test.before}, after); test.want == "" {
			assert.NoError(t, err, "%v", test)
		} else {
			assert.ErrorContains(t, err, test.want)
		}
	}
}

func TestWithChangesKeepsWhatOthersHaveSet(t *testing.T) {
	for _, test := range []struct{ live, before, after, want string }{
		{"a: 1, b: 1", "", "a: 2", "a: 2, b: 1"},
		{"a: 1, b: 1", "a: 1", "", "b: 1"},
		{"a: 3", "a: 1", "a: 1, b: 2", "a: 3, b: 2"},
		{"m: {a: 1, b: 1}", "m: {a: 1}", "", "m: {b: 1}"},
		{"m: {a: 1}", "m: {a: 1}", "", ""},
		{"l: [a, b]", "l: [a]", "l: [c]", "l: [c]"},
		{"a: true", "", "a: false", "a: false"},
	} {
		parse := func(fields string) kubeadm.Documents { return documents(t, inKubelet(fields)) }
		live := parse(test.live)
		assert.Equal(t, parse(test.want), withChanges(live, parse(test.before), parse(test.after)), "%v", test)
		assert.Equal(t, parse(test.live), live)
	}
}

func TestNewEndpointEntersTheCertificateFirst(t *testing.T) {
	live := documents(t, inCluster("controlPlaneEndpoint: old, apiServer: {certSANs: [a]}"))
	want := documents(t, inCluster("controlPlaneEndpoint: old, apiServer: {certSANs: [a, new]}"))
	assert.Equal(t, want, withSANFor(live, "new:6443"))
	assert.Equal(t, want, withSANFor(want, "new:6443"))
	assert.Equal(t, live, withSANFor(live, "old:6443"))
}

func TestKubeadmsSpellingOfADurationIsNoChange(t *testing.T) {
	live := documents(t, inKubelet("a: 5m0s, b: 5m0s"))
	assert.Equal(t, []string{"KubeletConfiguration.b"}, changedInDocuments(live, documents(t,
		inKubelet("a: 5m, b: 6m"))))
}

func TestWithFlagChanges(t *testing.T) {
	flag := func(name, value string) map[string]any { return map[string]any{"name": name, "value": value} }
	got := withFlagChanges(`KUBELET_KUBEADM_ARGS="--own=1 --dropped=1 --v=1"`+"\n",
		[]map[string]any{flag("dropped", "1"), flag("v", "1")}, []map[string]any{flag("v", "2"), flag("labels", "a=b")})
	assert.Equal(t, `KUBELET_KUBEADM_ARGS="--own=1 --v=2 --labels=a=b"`+"\n", got)
}
