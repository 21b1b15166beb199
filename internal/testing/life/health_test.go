package life

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// requireIntact waits until the cluster is healthy, is as it was declared, and has the data of its first day.
func (c *cluster) requireIntact() {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		c.checkData(t)
		c.checkNodes(t)
		c.checkComponents(t)
		c.checkEtcd(t)
		c.checkWeb(t)
	}, 3*time.Minute, 2*time.Second)
}

func (c *cluster) checkData(t require.TestingT) {
	data, err := c.api.ConfigMaps("default").Get(c.t.Context(), "data", metav1.GetOptions{})
	require.NoError(t, err)
	require.EqualValues(t, c.dataUID, data.UID)
	require.Equal(t, map[string]string{"written": "first"}, data.Data)
}

func (c *cluster) checkNodes(t require.TestingT) {
	nodes, err := c.listNodes()
	require.NoError(t, err)
	var found []string
	for _, node := range nodes {
		found = append(found, node.Name)
		require.False(t, isDown(node), "%s is cordoned or not Ready", node.Name)
		require.Contains(t, node.Status.NodeInfo.KubeletVersion, "v"+c.version+".", node.Name)
		require.Equal(t, c.maxPods, node.Status.Capacity.Pods().Value(), "maxPods of %s", node.Name)
	}
	require.ElementsMatch(t, names(c.hosts), found)
}

func (c *cluster) checkComponents(t require.TestingT) {
	for selector, hosts := range map[string][]string{
		"component=kube-apiserver":          names(c.controlPlanes()),
		"component=kube-controller-manager": names(c.controlPlanes()),
		"component=kube-scheduler":          names(c.controlPlanes()),
		"k8s-app=kube-proxy":                names(c.hosts),
	} {
		var found []string
		for _, pod := range c.readyPods(t, "kube-system", selector) {
			found = append(found, pod.Spec.NodeName)
			require.Contains(t, pod.Spec.Containers[0].Image, ":v"+c.version+".", pod.Name)
		}
		require.ElementsMatch(t, hosts, found, "the nodes with a ready pod of %s", selector)
	}
}

// checkEtcd asks each control plane for the members, so that it would notice two separate clusters.
func (c *cluster) checkEtcd(t require.TestingT) {
	const listMembers = `cd /etc/kubernetes/pki/etcd
		curl --silent --show-error --fail --max-time 10 --cacert ca.crt --cert peer.crt --key peer.key \
			https://127.0.0.1:2379/v3/cluster/member/list --data '{"linearizable": true}'`
	for _, h := range c.controlPlanes() {
		output, err := h.Shell(c.t.Context(), listMembers)
		require.NoError(t, err, output)
		var response struct {
			Members []struct {
				Name      string
				IsLearner bool
			}
		}
		require.NoError(t, json.Unmarshal([]byte(output), &response))
		var found []string
		for _, member := range response.Members {
			found = append(found, member.Name)
			require.False(t, member.IsLearner, "%s has no vote", member.Name)
		}
		require.ElementsMatch(t, names(c.controlPlanes()), found, "the etcd members that %s knows", h.Name)
	}
}

func (c *cluster) checkWeb(t require.TestingT) {
	require.Equal(t, 2, len(c.readyPods(t, "default", "app=web")), "ready pods of the Service")
	for _, h := range c.hosts {
		require.NoError(t, c.callService(h))
	}
}

func (c *cluster) readyPods(t require.TestingT, namespace, selector string) []corev1.Pod {
	pods, err := c.api.Pods(namespace).List(c.t.Context(), metav1.ListOptions{LabelSelector: selector})
	require.NoError(t, err)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, isReady)
	})
}

func isReady(condition corev1.PodCondition) bool {
	return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
}

func isDown(node corev1.Node) bool {
	return node.Spec.Unschedulable || !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
