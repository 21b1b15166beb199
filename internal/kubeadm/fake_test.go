package kubeadm

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// certificate returns a certificate as inspect.sh prints it. Its key depends only on the name.
func certificate(commonName string) string {
	seed := make([]byte, ed25519.SeedSize)
	copy(seed, commonName)
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: commonName}}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		panic(err)
	}
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// commands gives a short name to each script that a fake host answers. The first match wins.
var commands = []struct{ name, text string }{
	{"inspect", "heartbeat_age="},
	{"heartbeat", heartbeatPath},
	{"probe", mayBeControlPlane},
	{"list VMs", "get VirtualMachineInstance"},
	{"check manifests", "KUBEADM_INIT_DRYRUN_DIR"},
	{"read keys", "for file in pki/"},
	{"read encryption", "for file in /srv/keys/"},
	{"read snapshot", "/v3/maintenance/snapshot"},
	{"check kubelet's server", "config set-cluster"},
	{"load backup", "snapshot restore"},
	{"delete stale pods", "tier=control-plane --force"},
	{"list readiness", "get nodes --namespace kube-node-lease"},
	{"list leases", "get leases --namespace kube-node-lease"},
	{"finish restore", "rm -f " + restoreMarkerPath},
	{"preflight", "phase preflight"},
	{"init", "kubeadm init --config"},
	{"join", "kubeadm join --config"},
	{"reset", "kubeadm reset"},
	{"list addresses", keepalived.ListAddresses},
	{"check keepalived's owner", keepalived.IsAvailable},
	{"check neighbor", "ip neighbor"},
	{"read facts", "os-release"},
	{"check packages", "dpkg-query"},
	{"check keepalived", "is-enabled --quiet keepalived"},
	{"set up keepalived", "restart keepalived"},
	{"stop keepalived", keepalived.Stop},
	{"start keepalived", keepalived.Start},
	{"clean up", keepalived.Remove},
	{"clean up", removePodNetwork},
	{"create token", "token create"},
	{"upload certs", "upload-certs"},
	{"revoke", "delete secret"},
	{"write marker", "marker.new"},
	{"read node", "/api/v1/nodes/"},
	{"read config", "kubeadm-config"},
	{"read admin.conf", "cat " + adminConfPath},
	{"list members", "member/list"},
	{"remove member", "member/remove"},
	{"list nodes", "get nodes"},
	{"patch node", "patch node"},
	{"check member", "get --raw /health"},
	{"check API server", printOwnReadiness},
	{"check endpoint", "/readyz"},
	{"check silence", "--token none"},
	{"check name", "getent ahosts "},
	{"read lost node", "--ignore-not-found --output json"},
	{"drain", " drain "},
	{"delete node", "delete node"},
	{"taint", " taint "},
	{"restart kubelet", "restart kubelet"},
}

var (
	readOnlyCommand = regexp.MustCompile(`^(inspect|heartbeat|probe|read|list|check)`)
	markerWrite     = regexp.MustCompile(`owner=(\S+) previous=\S+ state=([\w-]+)`)
)

// fakeCluster is a group of fake hosts that log their changes in one place.
type fakeCluster struct {
	t     *testing.T
	mutex sync.Mutex
	// changes has an entry such as "worker: join" for each command that is not read-only.
	changes  []string
	warnings []string
	// downMembers has the numbers of the hosts whose etcd members do not answer.
	downMembers []int
}

// fakeHost answers this package's scripts without running them.
type fakeHost struct {
	*remote.Host
	// fields are the output of inspect.sh.
	fields  map[string]string
	replies map[string]sshtest.Reply
	// hooks run before a command is answered.
	hooks map[string]func()
	// scripts has the last script of each command.
	scripts map[string]string
}

const joinToken = "abcdef.0123456789abcdef"

// bareHost returns a prepared host whose address is 192.0.2.<number>.
func (c *fakeCluster) bareHost(name string, number int) *fakeHost {
	h := &fakeHost{
		fields: map[string]string{
			"machine":   "machine-" + name,
			"kubeadm":   "v1.34.3",
			"kubelet":   "Kubernetes v1.34.3",
			"addresses": fmt.Sprintf("192.0.2.%d 172.17.0.1", number),
		},
		replies: map[string]sshtest.Reply{
			"create token": {Output: "kubeadm join a:1 --token " + joinToken + " --discovery-token-ca-cert-hash hash"},
			"read node":    {Output: fmt.Sprintf(`{"metadata": {"name": %q}}`, name)},
			"read config":  {Output: "controlPlaneEndpoint: api.test:6443\nnetworking: {podSubnet: 10.244.0.0/16}"},
			"list members": etcdMembers(number),
			"list nodes":   {Output: "{}"},
			"read facts":   {Output: "os=debian\ncpus=2\nmemory=2000000\n"},

			"check keepalived": failure(""),
		},
		hooks:   map[string]func(){},
		scripts: map[string]string{},
	}
	h.Host = sshtest.NewHost(c.t, name, sshtest.Fake(func(script string) sshtest.Reply { return c.answer(h, script) }))
	return h
}

func (c *fakeCluster) worker(name string, number int) *fakeHost {
	h := c.bareHost(name, number)
	h.becomeNode(false)
	maps.Copy(h.fields, map[string]string{"owner": "owner-" + name, "state": "done"})
	return h
}

func (c *fakeCluster) controlPlane(name string, number int) *fakeHost {
	h := c.worker(name, number)
	h.becomeNode(true)
	h.fields["etcd_peer_url"] = fmt.Sprintf("https://192.0.2.%d:2380", number)
	h.fields["local_endpoint"] = fmt.Sprintf("192.0.2.%d:6443", number)
	return h
}

func (h *fakeHost) becomeNode(isControlPlane bool) {
	h.fields["kubelet_conf"] = "true"
	h.fields["ca"] = certificate("cluster")
	h.fields["kubelet_client"] = certificate("system:node:" + h.Name)
	if isControlPlane {
		h.fields["control_plane"] = "true"
		h.fields["cluster_endpoint"] = "api.test:6443"
	}
}

const testVirtualIP = "192.0.2.200"

func (h *fakeHost) serveVirtualIP() {
	h.fields["virtual_ip"] = testVirtualIP
	delete(h.replies, "check keepalived")
}

func (h *fakeHost) holdVirtualIP() { h.fields["addresses"] += " " + testVirtualIP }

// etcdMembers lists the members on the hosts with these numbers, which are also the members' IDs.
func etcdMembers(numbers ...int) sshtest.Reply {
	var members []string
	for _, number := range numbers {
		members = append(members, fmt.Sprintf(`{"ID": "%d", "name": "cp%[1]d", `+
			`"peerURLs": ["https://192.0.2.%[1]d:2380"], "clientURLs": ["https://192.0.2.%[1]d:2379"]}`, number))
	}
	return sshtest.Reply{Output: `{"members": [` + strings.Join(members, ",") + `]}`}
}

func commandName(script string) string {
	for _, command := range commands {
		if strings.Contains(script, command.text) {
			return command.name
		}
	}
	return "unknown script " + script
}

func (c *fakeCluster) answer(h *fakeHost, script string) sshtest.Reply {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	name := commandName(script)
	h.scripts[name] = script
	if !readOnlyCommand.MatchString(name) {
		c.changes = append(c.changes, h.Name+": "+name)
	}
	if hook, ok := h.hooks[name]; ok {
		hook()
	}
	if reply, ok := h.replies[name]; ok {
		return reply
	}
	for _, match := range markerWrite.FindAllStringSubmatch(script, -1) {
		maps.Copy(h.fields, map[string]string{"owner": match[1], "state": match[2]})
	}
	switch name {
	case "inspect":
		return sshtest.Reply{Output: h.inspection()}
	case "list addresses":
		var listing strings.Builder
		for address := range strings.FieldsSeq(h.fields["addresses"]) {
			fmt.Fprintf(&listing, "2: eth0 inet %s/24 scope global eth0\n", address)
		}
		return sshtest.Reply{Output: listing.String()}
	case "check member":
		for _, number := range c.downMembers {
			if strings.Contains(script, fmt.Sprintf("192.0.2.%d:2379", number)) {
				return failure("connection refused")
			}
		}
	case "set up keepalived":
		h.serveVirtualIP()
	case "init", "join":
		h.becomeNode(name == "init" || strings.Contains(script, "certificateKey"))
	}
	return sshtest.Reply{}
}

func (h *fakeHost) inspection() string {
	var output strings.Builder
	for key, value := range h.fields {
		fmt.Fprintf(&output, "%s=%s\n", key, value)
	}
	return output.String()
}

func (h *fakeHost) identity() Identity {
	facts, _ := parseFacts(h.Name, h.inspection())
	return facts.Identity
}

// onRetry calls a function when a command arrives for the second time. Tests use it to end a retry loop early.
func (h *fakeHost) onRetry(command string, f func()) {
	calls := 0
	h.hooks[command] = func() {
		calls++
		if calls == 2 {
			f()
		}
	}
}

// node returns a node on h. The first of the others, if any, is its control plane unless it has Init.
func (c *fakeCluster) node(h *fakeHost, settings Settings, others ...*fakeHost) Node {
	node := Node{Host: h.Host, Settings: settings}
	node.Warn = func(message string) { c.warnings = append(c.warnings, message) }
	for _, other := range others {
		node.Others = append(node.Others, other.Host)
	}
	if settings.Init != nil {
		node.ControlPlane = h.Host
	} else if len(others) > 0 {
		node.ControlPlane = others[0].Host
	}
	return node
}

// requireChanges checks the changes since the last call.
func (c *fakeCluster) requireChanges(want ...string) {
	c.t.Helper()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	require.Equal(c.t, want, c.changes)
	c.changes = nil
}

func (c *fakeCluster) requireWarning(phrase string) {
	c.t.Helper()
	require.Len(c.t, c.warnings, 1)
	require.Contains(c.t, c.warnings[0], phrase)
	c.warnings = nil
}

var (
	asWorker       = Settings{}
	asControlPlane = Settings{IsControlPlane: true}
	withInit       = Settings{IsControlPlane: true, Init: &Init{Endpoint: "api.test"}}
)

func failure(output string) sshtest.Reply { return sshtest.Reply{Output: output, Code: 1} }

// requireError expects no error if the phrase is empty.
func requireError(t *testing.T, phrase string, err error) {
	t.Helper()
	if phrase == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, phrase)
	}
}
