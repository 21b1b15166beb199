package golden

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// refreshOn returns the drift of a resource on a host.
func refreshOn(h *sshHost, typeName string, attributes fields) []string {
	h.t.Helper()
	state, err := json.Marshal(attributes)
	require.NoError(h.t, err)
	r := configured(h.t, fields{"hosts": fields{"h": h.settings}}).resource(typeName, fields{})
	r.load(state)
	return r.refresh()
}

// A step whose record is not found is run again.
func TestStepRecords(t *testing.T) {
	const (
		ofUser = "/home/.local/state/kubewright/steps/"
		ofRoot = "/var/lib/kubewright/steps/"
	)
	steps := []struct {
		step   fields
		record string
	}{
		{fields{"run": "echo a"}, ofUser + "8da0174e6a2fa3caddcea6075503b73a142f3e52bade023d35bc34fe9edcbdf8-1"},
		{fields{"run": "echo a"}, ofUser + "8da0174e6a2fa3caddcea6075503b73a142f3e52bade023d35bc34fe9edcbdf8-2"},
		{
			fields{"name": "named", "run": "echo a", "sudo": true},
			ofRoot + "2ef66529eebc1e3cc2f95585c2fcaf595b2bdffd5e5c6d660433135387926114-1",
		},
		{
			fields{"run": "echo $A\r\necho $B\r\n", "env": fields{"B": "two words", "A": "1"}},
			ofUser + "f22fbec65d79a93fd44966a320549c4bc8e57595ae48c01c2989bd32a0bc69c1-1",
		},
	}
	var declared []any
	for _, s := range steps {
		declared = append(declared, s.step)
	}
	state := fields{"id": "k5tf3o74w67fyre4vjmg", "host": "h", "drift": []any{}, "steps": declared}

	h := newSSHHost(t)
	for i, s := range steps {
		require.Len(t, refreshOn(h, "kubewright_host_setup", state), len(steps)-i, "before %s", s.record)
		h.write(s.record, "")
	}
	require.Empty(t, refreshOn(h, "kubewright_host_setup", state))
}

func TestNodeMarker(t *testing.T) {
	const owner = "k5tf3o74w67fyre4vjmg"
	certificate, err := os.ReadFile("testdata/node.crt")
	require.NoError(t, err)
	for name, test := range map[string]struct {
		marker, machineID string
		drifted           bool
	}{
		"done":          {"owner=" + owner + "\nstate=done\n", "changed", false},
		"started":       {"owner=" + owner + "\nstate=started\n", "changed", true},
		"another owner": {"owner=aaaaaaaaaaaaaaaaaaaa\nstate=done\n", "changed", true},
		// Without a marker, the node is known by machine_id, ca_cert_hash and node_name together.
		"none":                  {"", "bd56ad8ac73a49d69fbc3e42b23f0350", false},
		"none, another machine": {"", "changed", true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSSHHost(t)
			h.write("/etc/kubernetes/pki/kubewright", test.marker)
			h.write("/etc/machine-id", test.machineID+"\n")
			h.write("/etc/kubernetes/kubelet.conf", "")
			h.write("/etc/kubernetes/manifests/kube-apiserver.yaml", "")
			h.write("/etc/kubernetes/pki/ca.crt", string(certificate))
			h.write("/var/lib/kubelet/pki/kubelet-client-current.pem", string(certificate))
			h.write("/bin/kubeadm", "#!/bin/sh\necho v1.34.3")
			h.write("/bin/kubelet", "#!/bin/sh\necho Kubernetes v1.34.3")
			h.write("/bin/kubectl", "#!/bin/sh\n"+`echo '{"metadata": {"name": "node1"}}'`)

			drift := refreshOn(h, "kubewright_kubeadm_node", fields{
				"id":                 owner,
				"host":               "h",
				"init":               fields{"pod_cidr": "10.244.0.0/16"},
				"node_name":          "node1",
				"kubernetes_version": "1.34.3",
				"machine_id":         "bd56ad8ac73a49d69fbc3e42b23f0350",
				"ca_cert_hash":       "sha256:7fbb38333152151f337bf536d47e73a2a30af48954edf817c0e813076b6f027b",
				"drift":              []any{},
			})
			require.Equal(t, test.drifted, len(drift) > 0, "drift: %q", drift)
		})
	}
}
