package acceptance

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// fakeControlPlanes answer as running control planes of one cluster, and record which are drained or reset.
type fakeControlPlanes struct {
	t       *testing.T
	ca      string
	mutex   sync.Mutex
	damaged []string
}

func (f *fakeControlPlanes) certificate(name string) string {
	certificate, _, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
	require.NoError(f.t, err)
	return base64.StdEncoding.EncodeToString(certificate)
}

var (
	markerWrite = regexp.MustCompile(`owner=(\S+) previous=\S+ state=([\w-]+)`)
	drainedNode = regexp.MustCompile(`name=(\w+)@\d+ timeout=`)
)

// serve returns an entry of the provider's hosts.
func (f *fakeControlPlanes) serve(name string) string {
	facts := fmt.Sprintf("machine=%s\nkubelet=Kubernetes v1.34.3\nkubelet_conf=true\ncontrol_plane=true\n"+
		"ca=%s\nkubelet_client=%s\n", name, f.ca, f.certificate("system:node:"+name))
	marker := "owner=former\nstate=kept\n"
	settings := sshtest.Serve(f.t, sshtest.Fake(func(script string) sshtest.Reply {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if match := markerWrite.FindStringSubmatch(script); match != nil {
			marker = fmt.Sprintf("owner=%s\nstate=%s\n", match[1], match[2])
		}
		if match := drainedNode.FindStringSubmatch(script); match != nil {
			f.damaged = append(f.damaged, "drain "+match[1])
		}
		if strings.Contains(script, "kubeadm reset") {
			f.damaged = append(f.damaged, "reset "+name)
		}
		if strings.Contains(script, "/etc/machine-id") {
			return sshtest.Reply{Output: facts + marker}
		}
		if strings.Contains(script, "VirtualMachineInstance") {
			return sshtest.Reply{} // The node has no VM.
		}
		return sshtest.Reply{Output: "{}"}
	}))
	return fmt.Sprintf("%s = { address = %q, user = %q, private_key = %q, host_key = %q }\n",
		name, settings.Address, settings.User, settings.PrivateKey, settings.HostKey)
}

// A handover relies on the order in which the CLI plans, and on its passing planned private state to a destroy.
func TestControlPlaneThatChangesItsResourceIsNotReset(t *testing.T) {
	t.Parallel()
	f := &fakeControlPlanes{t: t}
	f.ca = f.certificate("cluster")
	w := acctest.WorkspaceWithoutCluster(t)
	w.Provider("hosts = {\n" + f.serve("a") + f.serve("b") + "}")
	apply := func(controlPlanes string) []string {
		w.Write("main.tf", `
			locals { control_planes = `+controlPlanes+` }
			resource "kubewright_kubeadm_node" "first" {
			  host              = local.control_planes[0]
			  init              = {}
			  on_destroy        = "reset"
			  control_planes_wo = local.control_planes
			}
			resource "kubewright_kubeadm_node" "others" {
			  for_each   = setsubtract(local.control_planes, [local.control_planes[0]])
			  host       = each.key
			  join       = { control_plane_host = kubewright_kubeadm_node.first.host, control_plane = true }
			  on_destroy = "reset"
			}`)
		w.Run(0, "apply", "-auto-approve")
		f.mutex.Lock()
		defer f.mutex.Unlock()
		return f.damaged
	}
	require.Empty(t, apply(`["a", "b"]`))
	require.Empty(t, apply(`["b", "a"]`))
	require.Equal(t, []string{"drain b", "reset b"}, apply(`["a"]`))
}
