package kubeadmnode

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// inspection returns what package kubeadm reads from a control plane that another tool set up.
func inspection(t *testing.T) string {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "system:node:cp"}, key)
	require.NoError(t, err)
	certificate, err := cert.EncodeCertificates(signed)
	require.NoError(t, err)
	return fmt.Sprintf("machine=m\nkubelet=Kubernetes v1.34.3\nkubelet_conf=true\ncontrol_plane=true\n"+
		"ca=%s\nkubelet_client=%[1]s\n", base64.StdEncoding.EncodeToString(certificate))
}

// serve starts a host that answers every inspection in the same way, and every other script with an empty object.
func serve(t *testing.T, inspection string) remote.Settings {
	return sshtest.Serve(t, sshtest.Fake(func(script string) sshtest.Reply {
		if strings.Contains(script, "/etc/machine-id") {
			return sshtest.Reply{Output: inspection}
		}
		return sshtest.Reply{Output: "{}"}
	}))
}

func start(t *testing.T, hosts map[string]remote.Settings) *hosttest.Client {
	return hosttest.Provider{Resource: New, Hosts: hosts}.Start(t)
}

const (
	withInit       = `"init": {"pod_cidr": "10.244.0.0/16"}`
	asWorker       = `"join": {"control_plane_host": "gone"}`
	asControlPlane = `"join": {"control_plane_host": "gone", "control_plane": true}`
	computed       = `"id": "a", "drift": [], "node_name": "n", "kubernetes_version": "1.34.3", "machine_id": "m"`
)

func onHost(name string, attributes ...string) string {
	return fmt.Sprintf(`{"host": %q, %s}`, name, strings.Join(attributes, ", "))
}

func TestInvalidArguments(t *testing.T) {
	c := start(t, nil)
	errs := c.Validate(onHost("down", `"init": {"pod_cidr": "10.0.0.0"}, "node_ip": "a", "config": "kind: A"`)).Errors
	for _, phrase := range []string{"must be a CIDR", "must be an IP address", `has the kind "A"`} {
		require.Contains(t, errs, phrase)
	}
	require.Contains(t, c.Validate(onHost("down", `"init": {"virtual_ip": "127.0.0.1"}`)).Errors, "hosts can reach")
	require.Empty(t, c.Validate(onHost("down", `"init": {"pod_cidr": "10.0.0.0/8,fd00::/48"}`)).Errors)
	require.Contains(t, c.Plan(c.Value("null"), onHost("gone", asWorker)).Errors, "is this node's own host")
}

func TestImmutableArguments(t *testing.T) {
	c := start(t, nil)
	const once = "kubeadm reads this only when it sets up down"
	for name, test := range map[string]struct{ before, after, argument, want string }{
		"taints":       {before: withInit, after: withInit + `, "taints": []`},
		"init to join": {before: withInit, after: asControlPlane},
		"join to init": {before: asControlPlane, after: withInit},
		"pod_cidr":     {withInit, `"init": {"pod_cidr": "10.245.0.0/16"}`, "init", "pod_cidr (Cluster"},
		"cert_sans":    {before: `"init": {}`, after: `"init": {"cert_sans": ["a"]}`},
		"maxPods": {before: withInit, after: withInit +
			`, "config": "{kind: KubeletConfiguration, maxPods: 9}"`},
		"init to worker": {withInit, asWorker, "init", once},
		"role":           {asWorker, asControlPlane, "join", once},
		"node_name":      {asWorker, asWorker + `, "node_name": "other"`, "node_name", once},
		"node_ip":        {asWorker, asWorker + `, "node_ip": "192.0.2.1"`, "node_ip", once},
		"config": {
			asWorker, asWorker + `, "config": "{kind: JoinConfiguration, caCertPath: /a}"`,
			"config", "JoinConfiguration.caCertPath cannot change on a running cluster",
		},
		"version": {
			withInit, withInit + `, "config": "{kind: ClusterConfiguration, kubernetesVersion: v1.35.0}"`,
			"config", "To upgrade to v1.35.0, change the argument version",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := c.Plan(c.Value(onHost("down", computed, test.before)), onHost("down", test.after))
			if test.want == "" {
				require.Empty(t, plan.Errors)
				require.Equal(t, "n", plan.Get("node_name"))
				require.Equal(t, "m", plan.Get("machine_id"))
				return
			}
			require.Contains(t, plan.Errors, test.want)
			require.Contains(t, plan.Errors, `AttributeName("`+test.argument+`")`)
		})
	}
}

func TestLostNodeMayChangeAndIsPlannedAsUnknown(t *testing.T) {
	c := start(t, map[string]remote.Settings{"h": serve(t, "machine=m\n")})
	refreshed := c.Refresh(c.Value(onHost("h", computed, asWorker)))
	require.Contains(t, refreshed.Get("drift"), "h: not a node")
	plan := c.Plan(refreshed.Value, onHost("h", asControlPlane))
	require.Empty(t, plan.Errors)
	for _, name := range []string{"node_name", "kubernetes_version", "machine_id", "ca_cert_hash"} {
		require.Equal(t, hosttest.Unknown, plan.Get(name), name)
	}
}

func TestImportedNodeIsAdoptedAndItsInitCannotMove(t *testing.T) {
	c := start(t, map[string]remote.Settings{"cp": serve(t, inspection(t)), "bare": serve(t, "machine=x\n")})
	applied := c.Apply(c.Import("cp").Value, onHost("cp", `"init": {}`))
	require.Empty(t, applied.Errors)
	require.NotEqual(t, "null", applied.Get("id"))
	require.Equal(t, "m", applied.Get("machine_id"))
	require.Equal(t, "1.34.3", applied.Get("kubernetes_version"))
	require.Contains(t, applied.Get("ca_cert_hash"), "sha256:")

	require.Contains(t, c.Plan(applied.Value, onHost("bare", `"init": {}`)).Errors, "init cannot move to bare")
	require.Empty(t, c.Plan(applied.Value, onHost("bare", asWorker)).Errors)
	require.Contains(t, c.Import("bare").Errors, "nothing to import")
}

func TestDestroyWarnsAboutAnotherMachine(t *testing.T) {
	c := start(t, map[string]remote.Settings{"h": serve(t, "machine=other\n")})
	for onDestroy, want := range map[string]string{
		"reset": "The node on h needs attention: h was not reset, because it is not the machine",
		"keep":  "The node on h needs attention: h is not the machine",
	} {
		destroyed := c.Destroy(c.Value(onHost("h", computed, asWorker, `"on_destroy": "`+onDestroy+`"`)))
		require.Empty(t, destroyed.Errors)
		require.Contains(t, destroyed.Warnings, want)
	}
}
