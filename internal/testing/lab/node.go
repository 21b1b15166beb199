package lab

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	nodesGateway = "10.200.0.1"
	podCIDR      = "10.244.0.0/16"
)

//go:embed node.sh
var nodeScript string

// Lowering an OOM score needs CAP_SYS_RESOURCE, which a container may lack, so neither daemon tries to.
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
clusterDNS: [10.96.0.10] # Nothing answers there, but without it each pod gets a warning event.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%%", imagefs.available: "0%%"}
`
	cniConfig = `{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": "0.0.0.0/0"}]}}]}
`
)

func (c *Cluster) createBridge(ctx context.Context) error {
	err := c.ip(ctx,
		"link set lo up",
		"link add br0 type bridge",
		"addr add "+nodesGateway+"/24 dev br0",
		"link set br0 up",
	)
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
	// A node has a taint until it is ready for pods.
	isTainted := func(node corev1.Node) bool { return len(node.Spec.Taints) > 0 }
	return c.waitFor(ctx, "/api/v1/nodes", func(body []byte) bool {
		var nodes corev1.NodeList
		err := json.Unmarshal(body, &nodes)
		return err == nil && len(nodes.Items) == count && !slices.ContainsFunc(nodes.Items, isTainted)
	})
}

func (c *Cluster) startNode(ctx context.Context, number int) error {
	name := fmt.Sprintf("node%d", number)
	address := fmt.Sprintf("10.200.0.%d", 10+number)
	podSubnet := fmt.Sprintf("10.244.%d.0/24", number)

	// Kubelets that share a cgroup root evict each other's pods.
	cgroupRoot := cgroup(filepath.Base(c.dir) + "-" + name)
	c.onStop(cgroupRoot.remove)
	if err := cgroupRoot.create(); err != nil {
		return err
	}
	if err := c.writeNodeConfig(name, podSubnet, cgroupRoot); err != nil {
		return err
	}
	env := []string{
		"NODE_DIR=" + c.path(name),
		"IMAGES=" + c.path("images"),
		"ADDRESS=" + address,
		"GATEWAY=" + nodesGateway,
		"POD_CIDR=" + podCIDR,
		"KUBECONFIG=" + c.Kubeconfig,
	}
	env = append(env, goRuntimeEnv()...)
	_, err := c.bootInNamespaces(name, nodeScript, env, func(pid int) error {
		return c.ip(ctx,
			fmt.Sprintf("link add %s type veth peer name eth0 netns %d", name, pid),
			fmt.Sprintf("link set %s master br0 up", name),
			fmt.Sprintf("route add %s via %s", podSubnet, address),
		)
	})
	return err
}

func (c *Cluster) writeNodeConfig(name, podSubnet string, cgroupRoot cgroup) error {
	// The other CNI plugins are in the same directory as host-local.
	plugin, err := filepath.EvalSymlinks(c.programs["host-local"])
	if err != nil {
		return err
	}
	return c.writeFiles(map[string]string{
		name + "/containerd.toml": fmt.Sprintf(containerdConfig,
			c.path(name, "containerd"), pauseImage, filepath.Dir(plugin), c.path(name, "cni")),
		name + "/kubelet.yaml":     fmt.Sprintf(kubeletConfig, cgroupRoot),
		name + "/cni/lab.conflist": fmt.Sprintf(cniConfig, podSubnet),
	})
}
