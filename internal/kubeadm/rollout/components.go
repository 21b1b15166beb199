package rollout

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// This file decides what a change of settings means: which components it concerns, or that it cannot be made.

// component is a part of a node that has settings. Its name is stored in pendingAnnotation.
type component string

const (
	etcdCertificates     component = "etcd-certificates"
	etcd                 component = "etcd"
	apiServerCertificate component = "apiserver-certificate"
	apiServer            component = "kube-apiserver"
	controllerManager    component = "kube-controller-manager"
	scheduler            component = "kube-scheduler"
	endpoint             component = "endpoint"
	kubelet              component = "kubelet"
	proxy                component = "kube-proxy"
)

var (
	staticPods = []component{etcd, apiServer, controllerManager, scheduler}
	// allComponents is in the order in which they are changed.
	allComponents = []component{
		etcdCertificates, etcd, apiServerCertificate, apiServer, controllerManager, scheduler, endpoint, kubelet, proxy,
	}
)

func staticPodsOf(m kubeadm.Member) []component {
	return componentsOf(m.IsControlPlane, m.HasEtcd, staticPods)
}

// componentsOf returns, in order and once each, those of some components that a node has.
func componentsOf(isControlPlane, hasEtcd bool, some []component) []component {
	return slices.DeleteFunc(slices.Clone(allComponents), func(c component) bool {
		switch c {
		case etcd, etcdCertificates:
			return !hasEtcd || !slices.Contains(some, c)
		case endpoint, kubelet, proxy:
			return !slices.Contains(some, c)
		default:
			return !isControlPlane || !slices.Contains(some, c)
		}
	})
}

func parseComponents(text string) (components []component) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		components = append(components, component(name))
	}
	return components
}

func joinComponents(components []component) string {
	names := make([]string, len(components))
	for i, c := range components {
		names[i] = string(c)
	}
	return strings.Join(names, ",")
}

// effect is what a change at or below a path does. The first entry of effects that matches counts.
type effect struct {
	path       string
	components []component
	isRefused  bool
}

const endpointPath = "ClusterConfiguration.controlPlaneEndpoint"

var effects = []effect{
	{path: "ClusterConfiguration.apiServer.certSANs", components: []component{apiServerCertificate, apiServer}},
	{path: "ClusterConfiguration.apiServer", components: []component{apiServer}},
	{path: "ClusterConfiguration.controllerManager", components: []component{controllerManager}},
	{path: "ClusterConfiguration.scheduler", components: []component{scheduler}},
	{path: "ClusterConfiguration.etcd.local.dataDir", isRefused: true},
	{path: "ClusterConfiguration.etcd.local.serverCertSANs", components: []component{etcdCertificates, etcd}},
	{path: "ClusterConfiguration.etcd.local.peerCertSANs", components: []component{etcdCertificates, etcd}},
	{path: "ClusterConfiguration.etcd.local", components: []component{etcd}},
	{path: endpointPath, components: []component{endpoint, proxy}},
	{path: "ClusterConfiguration.certificateValidityPeriod"},
	{path: "ClusterConfiguration", isRefused: true},

	// Running pods, or the kubelet's own checkpoints, depend on these.
	{path: "KubeletConfiguration.cgroupDriver", isRefused: true},
	{path: "KubeletConfiguration.cgroupRoot", isRefused: true},
	{path: "KubeletConfiguration.cpuManagerPolicy", isRefused: true},
	{path: "KubeletConfiguration.memoryManagerPolicy", isRefused: true},
	{path: "KubeletConfiguration.staticPodPath", isRefused: true},
	{path: "KubeletConfiguration", components: []component{kubelet}},

	{path: "KubeProxyConfiguration.clusterCIDR", isRefused: true},
	{path: "KubeProxyConfiguration", components: []component{proxy}},

	{path: ".nodeRegistration.kubeletExtraArgs", components: []component{kubelet}},
	{path: ".nodeRegistration.ignorePreflightErrors"},
	{path: ".timeouts"},
}

// componentsFor returns the components that changed paths concern, or an error that names the first that cannot change.
func componentsFor(paths []string) (components []component, _ error) {
	for _, path := range paths {
		inNodeDocument := strings.TrimPrefix(strings.TrimPrefix(path, kubeadm.InitKind), kubeadm.JoinKind)
		i := slices.IndexFunc(effects, func(e effect) bool { return object.IsWithin(inNodeDocument, e.path) })
		if i < 0 || effects[i].isRefused {
			return nil, fmt.Errorf("%s cannot change on a running cluster. Check its spelling, including capitals, "+
				"or undo the change. To have it, build a new cluster, or change it by hand and then "+
				"`terraform state rm` this resource and import it",
				describe(path))
		}
		components = append(components, effects[i].components...)
	}
	return components, nil
}

// describe adds the argument of init that sets a path, if there is one.
func describe(path string) string {
	argument := map[string]string{
		"ClusterConfiguration.networking.podSubnet":     "pod_cidr",
		"ClusterConfiguration.networking.serviceSubnet": "service_cidr",
		"ClusterConfiguration.imageRepository":          "image_repository",
		endpointPath:                                    "control_plane_endpoint",
	}[path]
	if argument == "" {
		return path
	}
	return argument + " (" + path + ")"
}

func changedInSettings(before, after kubeadm.Settings) []string {
	inCluster := changedInDocuments(before.ClusterDocuments(), after.ClusterDocuments())
	return append(inCluster, changedInNodeDocument(before, after)...)
}

// HasChanges reports whether two settings of a node give other kubeadm documents.
func HasChanges(before, after kubeadm.Settings) bool {
	return len(changedInSettings(before, after)) > 0
}

// CheckSettings rejects a change of a node's settings that cannot be made on a running cluster.
func CheckSettings(before, after kubeadm.Settings) error {
	paths := changedInSettings(before, after)
	var virtualIP string
	if after.Init != nil {
		virtualIP = after.Init.VirtualIP
	}
	if before.Init != nil && before.Init.VirtualIP != "" && before.Init.VirtualIP != virtualIP {
		return fmt.Errorf("virtual_ip cannot change on a running cluster, whose nodes would lose its API server. "+
			"Keep it at %s", before.Init.VirtualIP)
	}
	endpoint := endpointOf(after.ClusterDocuments())
	isVirtualIP := virtualIP != "" && strings.HasPrefix(endpoint, net.JoinHostPort(virtualIP, ""))
	if slices.Contains(paths, endpointPath) && !isVirtualIP {
		return errors.New(describe(endpointPath) + " cannot change on a running cluster, except to its virtual_ip. " +
			"Undo the change")
	}
	_, err := componentsFor(paths)
	return err
}

func changedInNodeDocument(before, after kubeadm.Settings) []string {
	return changedPaths(after.NodeKind(), before.NodeDocument(), after.NodeDocument())
}
