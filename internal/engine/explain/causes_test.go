package explain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

const warningsOf = "/api/v1/namespaces/n/events?fieldSelector=involvedObject.uid=%s,type=Warning&limit=500"

func event(t *testing.T, reason, time string) *unstructured.Unstructured {
	t.Helper()
	return kubetest.Object(t,
		"Event/n/e type: Warning, message: 'text ', reason: "+reason+", lastTimestamp: '"+time+"'")
}

func TestNotReadyNamesTheNewestUnreadyPods(t *testing.T) {
	pod := func(name, year, fields string) *unstructured.Unstructured {
		metadata := fmt.Sprintf("metadata: {uid: %s, creationTimestamp: '%s-01-01T00:00:00Z'}", name, year)
		return kubetest.Object(t, "Pod/n/"+name+" "+metadata+", status: {"+fields+"}")
	}
	terminating := pod("terminating", "2025", "")
	terminating.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	client := kubetest.Responses{
		"/api/v1":                         kubetest.Discovery("Pod", "Event"),
		fmt.Sprintf(warningsOf, "web"):    kubetest.ListOf(event(t, "Quota", "1")),
		fmt.Sprintf(warningsOf, "newest"): kubetest.ListOf(event(t, "BackOff", "1")),
		"/api/v1/namespaces/n/pods?labelSelector=app=web&limit=200": kubetest.ListOf(
			pod("oldest", "2021", ""),
			pod("newer", "2022", "reason: Evicted"),
			pod("newest", "2023", ""),
			pod("ready", "2024", "phase: Succeeded"),
			terminating,
		),
	}.Client(t)
	web := kubetest.Object(t, "Deployment.apps/n/web spec: {selector: {matchLabels: {app: web}}, template: {}}")
	web.SetUID("web")
	require.Equal(t, []string{
		"Warning Quota: text",
		"pod newest: Pending",
		"  Warning BackOff: text",
		"pod newer: Evicted",
	}, NotReady(t.Context(), client, web))
	require.Equal(t, []string{"Warning BackOff: text"}, NotReady(t.Context(), client, pod("newest", "2023", "")))
	require.Empty(t, NotReady(t.Context(), client, nil))

	delete(object.Map(web.Object, "spec"), "template")
	require.Empty(t, Pods(t.Context(), client, web), "a selector alone does not make a workload")
}

func TestNotReadyShowsAllOfTheLatestEventsOfAPVC(t *testing.T) {
	client := kubetest.Responses{
		"/api/v1": kubetest.Discovery("Event"),
		"/api/v1/namespaces/n/events?fieldSelector=involvedObject.uid=data&limit=500": kubetest.ListOf(
			event(t, "D", "4"), event(t, "A", "1"), event(t, "C", "3"), event(t, "B", "2"),
		),
	}.Client(t)
	lines := NotReady(t.Context(), client, kubetest.Object(t, "PersistentVolumeClaim/n/a metadata: {uid: data}"))
	require.Equal(t, []string{"Warning B: text", "Warning C: text", "Warning D: text"}, lines)
}

func TestNotGone(t *testing.T) {
	client := kubetest.Responses{
		"/api/v1": kubetest.Discovery("Pod"),
		"/api/v1/namespaces/n/pods": kubetest.ListOf(
			kubetest.Object(t, "Pod/n/held metadata: {uid: '1', finalizers: [a]}"),
			kubetest.Object(t, "Pod/n/free metadata: {uid: '2'}"),
		),
	}.Client(t)
	for live, want := range map[string][]string{
		"Pod/n/a metadata: {finalizers: [a, b]}": {"held by the finalizer a, b"},
		"Namespace/n":                            {"still terminating", "Pod/n/held is held by the finalizer a"},
	} {
		require.Equal(t, want, NotGone(t.Context(), client, kubetest.Object(t, live)))
	}
}

func TestNotServed(t *testing.T) {
	client := kubetest.Responses{
		"/api/v1":       kubetest.Discovery("Pod"),
		"/apis/apps":    metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}},
		"/apis/apps/v1": kubetest.Discovery("Deployment"),
	}.Client(t)
	for id, want := range map[string]string{
		"Deployment.extensions/a": "Deployment in extensions/v1, but has Deployment in apps/v1",
		"Typo.apps/a":             "Typo in apps/v1",
		"Widget.example.com/a": "Widget in example.com/v1. " +
			"Check the spelling; if another resource installs its CRD, add depends_on",
	} {
		err := NotServed(t.Context(), client, kubetest.Object(t, id).GroupVersionKind())
		require.True(t, kube.IsNotServed(err))
		require.EqualError(t, err, "the cluster does not serve the kind "+want)
	}
}
