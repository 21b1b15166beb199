package lab

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	gatewayAddress = "10.200.0.1"
	podRange       = "10.244.0.0/16"
)

//go:embed node.sh
var nodeScript string

// Without CAP_SYS_RESOURCE no OOM score can be lowered, so neither daemon asks for that.
const (
	containerdConfig = `version = 2
root = %q
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
cni = { bin_dir = %q, conf_dir = %q }
`
	kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /%s
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%%", imagefs.available: "0%%"}
`
	cniConfig = `{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": "0.0.0.0/0"}]}}]}
`
)

func (c *Cluster) createBridge(ctx context.Context) error {
	err := c.ip(ctx, "link set lo up", "link add br0 type bridge", "addr add "+gatewayAddress+"/24 dev br0", "link set br0 up")
	if err != nil {
		return err
	}
	return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o600)
}

func (c *Cluster) startNodes(ctx context.Context, count int, hostFiles string) error {
	if err := c.writeImages(ctx, hostFiles); err != nil {
		return err
	}
	for number := 1; number <= count; number++ {
		if err := c.startNode(ctx, number); err != nil {
			return err
		}
	}
	return c.await(ctx, "/api/v1/nodes", func(body []byte) bool {
		var nodes corev1.NodeList
		// A node keeps a taint until it is ready for pods.
		return json.Unmarshal(body, &nodes) == nil && len(nodes.Items) == count &&
			!slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return len(node.Spec.Taints) > 0 })
	})
}

func (c *Cluster) startNode(ctx context.Context, number int) error {
	name := fmt.Sprintf("node%d", number)
	address, pods := fmt.Sprintf("10.200.0.%d", 10+number), fmt.Sprintf("10.244.%d.0/24", number)
	cgroup := filepath.Base(c.dir) + "-" + name

	c.onStop(func() error { return removeCgroup(cgroup) })
	if err := createCgroup(cgroup); err != nil {
		return err
	}
	plugin, err := filepath.EvalSymlinks(c.programs["host-local"]) // The other CNI plugins lie beside it.
	if err != nil {
		return err
	}
	err = c.writeFiles(map[string]string{
		name + "/containerd.toml": fmt.Sprintf(containerdConfig,
			c.path(name, "containerd"), pauseImage, filepath.Dir(plugin), c.path(name, "cni")),
		name + "/kubelet.yaml":     fmt.Sprintf(kubeletConfig, cgroup),
		name + "/cni/lab.conflist": fmt.Sprintf(cniConfig, pods),
	})
	if err != nil {
		return err
	}

	cmd := exec.Command("sh", "-c", nodeScript)
	cmd.SysProcAttr = nodeAttributes()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH") + ":/usr/sbin", "NAME=" + name, "NODE_DIR=" + c.path(name), "IMAGES=" + c.path("images"),
		"ADDRESS=" + address, "GATEWAY=" + gatewayAddress, "POD_RANGE=" + podRange, "KUBECONFIG=" + c.Kubeconfig,
	}
	cmd.Env = append(cmd.Env, variablesFor(c.programs)...)
	linked, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := c.supervise(name, cmd); err != nil {
		return err
	}
	err = c.ip(ctx,
		fmt.Sprintf("link add %s type veth peer name eth0 netns %d", name, cmd.Process.Pid),
		fmt.Sprintf("link set %s master br0 up", name),
		fmt.Sprintf("route add %s via %s", pods, address))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(linked)
	return err
}
