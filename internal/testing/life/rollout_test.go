package life

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// smallCluster is examples/cluster with one control plane and one worker.
type smallCluster struct {
	*cluster
	worker *acctest.Host
}

func TestRolloutsThatGoWrong(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_LIFE") == "" {
		t.Skip("takes many minutes: run `make check-life`")
	}
	c := smallCluster{cluster: newCluster(t)}
	c.worker = c.hosts[1]
	defer c.keepIfFailed()
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"create", c.createSmall},
		{"a flag that the API server refuses", c.breakAPIServer},
		{"a kill, and the edit undone", c.killAndRevert},
		{"a budget that blocks the drain", c.blockDrain},
		{"renew", c.renew},
		{"expire", c.expire},
	} {
		start := time.Now()
		step.run()
		c.terraform.PlanIsEmpty()
		t.Logf("%s: finished in %s", step.name, time.Since(start).Round(time.Second))
	}
}

func (c smallCluster) createSmall() {
	c.set("virtual_ip", "null")
	c.set("inventory", fmt.Sprintf("{ control_plane = [%q], workers = [%q] }", c.hosts[0].Address, c.worker.Address))
	c.configure("", defaultMaxPods)
	c.apply()
}

func (c smallCluster) configure(clusterSettings string, maxPods int) {
	config := strings.Replace(lab.KubeadmConfig, "---", clusterSettings+"\n---", 1)
	config += fmt.Sprintf("---\nkind: KubeletConfiguration\nmaxPods: %d\n", maxPods)
	c.set("kubeadm_config", strconv.Quote(config))
}

// requireNodes checks each Node's maxPods, and whether it is cordoned.
func (c smallCluster) requireNodes(want string) {
	c.t.Helper()
	const template = `{range .items[*]}{.status.capacity.pods}/{.spec.unschedulable} {end}`
	require.Equal(c.t, want, strings.TrimSpace(c.kubectl("get nodes --output 'jsonpath="+template+"'")))
}

func (c smallCluster) breakAPIServer() {
	const kubeletPID = "systemctl show --property MainPID kubelet"
	before := c.worker.Run(kubeletPID)
	c.configure("apiServer: {extraArgs: [{name: no-such-flag, value: a}]}", 50)
	c.terraform.ApplyFails().Has("unknown flag: --no-such-flag", "were put back")
	require.NotContains(c.t, c.kubectl("get configmap kubeadm-config --namespace kube-system --output yaml"), "no-such")
	require.Equal(c.t, before, c.worker.Run(kubeletPID))
	c.requireNodes("110/ 110/")
	c.configure("", defaultMaxPods)
}

func (c smallCluster) killAndRevert() {
	c.configure("", 60)
	apply := c.terraform.Start("apply", "-auto-approve")
	c.hosts[0].Run(`timeout 300 sh -c 'until grep -q "maxPods: 60" /var/lib/kubelet/config.yaml; do sleep 0.5; done'`)
	apply.Signal(syscall.SIGKILL)
	apply.Wait()

	c.configure("", defaultMaxPods)
	c.terraform.Run(0, "apply", "-auto-approve").Has("a change of settings did not finish")
	c.requireNodes("110/ 110/")
}

func (c smallCluster) blockDrain() {
	c.kubectl("run bare --image nginx:1.29")
	c.kubectl("wait pod/bare --for condition=Ready --timeout 3m")
	c.kubectl("create poddisruptionbudget hello --selector app=hello --min-available 1")
	c.kubectl("cordon " + c.hosts[0].Name)
	c.set("upgrade", `{ drain_timeout = "20s" }`)
	c.configure("", 70)
	c.terraform.ApplyFails().Has("disruption budget", "raise drain_timeout")
	c.requireNodes("70/true 110/")

	c.kubectl("delete poddisruptionbudget hello")
	c.set("upgrade", "null")
	c.terraform.Run(0, "apply", "-auto-approve").Has("does not have the cluster's settings yet (kubelet)")
	c.requireNodes("70/true 70/")
	require.Equal(c.t, `{"run":"bare"}`, c.kubectl("get pod bare --output 'jsonpath={.metadata.labels}'"))
}

// shortenCertificates gives the control plane certificates that last only so long.
func (c smallCluster) shortenCertificates(period string) {
	c.hosts[0].Run(fmt.Sprintf(`printf '%%s\n' "apiVersion: kubeadm.k8s.io/v1beta4" "kind: ClusterConfiguration" \
		"kubernetesVersion: $(kubeadm version -o short)" "certificateValidityPeriod: %s" >/root/short.yaml
		kubeadm certs renew all --config /root/short.yaml`, period))
}

const apiServerPID = "pgrep -x kube-apiserver"

func (c smallCluster) renew() {
	before := c.hosts[0].Run(apiServerPID)
	c.shortenCertificates("100h")
	c.terraform.Run(0, "apply", "-auto-approve").Has("its certificates expire on", "so the apply renews them")
	require.NotEqual(c.t, before, c.hosts[0].Run(apiServerPID))
}

func (c smallCluster) expire() {
	for _, h := range []*acctest.Host{c.worker, c.hosts[0]} {
		expired := c.hosts[0].Run(fmt.Sprintf(`kubeadm kubeconfig user --org system:nodes --client-name system:node:%s \
			--validity-period 1s 2>/dev/null | sed -n 's/.*client-.*-data: //p' |
			while read -r text; do echo "$text" | base64 -d; done`, h.Name))
		h.Run("echo '" + expired + "' >/var/lib/kubelet/pki/kubelet-client-current.pem")
	}
	c.shortenCertificates("1s")
	c.hosts[0].Run("while kubectl get nodes; do sleep 1; done")
	// A reboot would end the static pods too.
	c.hosts[0].Run("systemctl restart kubelet; pkill -x kube-apiserver")
	c.worker.Run("systemctl restart kubelet")

	c.terraform.Run(0, "apply", "-auto-approve").Has("its certificates expired on", "its kubelet's certificate expired")
	c.kubectl("wait nodes --all --for condition=Ready --timeout 3m")
	require.Empty(c.t, c.hosts[0].Run("kubeadm token list"))
}
