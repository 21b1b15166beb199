package kube

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	allPodsPath = "/api/v1/pods"
	// podsInAnyNamespace is a pattern for the pods of any single namespace.
	podsInAnyNamespace = "/api/v1/namespaces/{namespace}/pods"
)

// onePodPerNamespace lists the pod "p" in the request's namespace.
func onePodPerNamespace(w http.ResponseWriter, r *http.Request) {
	podList(r.PathValue("namespace")+"/p")(w, r)
}

func TestList(t *testing.T) {
	runWithServer(t, "reads every page", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, podPage("next", "a/1"), podList("a/2"))
		list, err := client.List(t.Context(), Pods, ListOptions{Namespace: "a", LabelSelector: "app=web"})
		require.NoError(t, err)
		require.Equal(t, List{Items: []*unstructured.Unstructured{pod("a/1"), pod("a/2")}, ResourceVersion: "7"}, list)
		require.Equal(t, []string{
			"GET " + podsPath + "?labelSelector=app=web&limit=500",
			"GET " + podsPath + "?continue=next&labelSelector=app=web&limit=500",
		}, server.requests())
	})
	runWithServer(t, "stops at the limit", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(allPodsPath, podPage("next", "a/1"), podPage("more", "a/2"))
		list, err := client.List(t.Context(), Pods, ListOptions{Limit: 2})
		require.NoError(t, err)
		require.Equal(t, []string{"a/1", "a/2"}, keysOf(list.Items))
		require.True(t, list.Truncated)
	})
	runWithServer(t, "restarts when the token expires", func(t *testing.T, server *fakeServer, client *Client) {
		expired := status(http.StatusGone, "too old")
		expired.Reason = metav1.StatusReasonExpired
		server.on(allPodsPath, podPage("next", "a/old"), respond(http.StatusGone, expired), podList("a/new"))
		list, err := client.List(t.Context(), Pods, ListOptions{})
		require.NoError(t, err)
		require.Equal(t, []string{"a/new"}, keysOf(list.Items))
		require.NotContains(t, server.requests()[2], "continue")
	})
	runWithServer(t, "a removed kind has no objects", func(t *testing.T, server *fakeServer, client *Client) {
		server.serveGroups()
		list, err := client.List(t.Context(), Resource{widgetV1, "widgets", true}, ListOptions{})
		require.NoError(t, err)
		require.Empty(t, list.Items)
	})
}

func TestListInNamespaces(t *testing.T) {
	tests := map[string]struct {
		namespaces  []string
		clusterWide http.HandlerFunc
		found       []string
		denied      []string
		requests    int
	}{
		"a few namespaces are listed separately": {
			namespaces:  []string{"b", "a", "b", "private"},
			clusterWide: podList("x/p"),
			found:       []string{"a/p", "b/p"},
			denied:      []string{"private"},
			requests:    3,
		},
		"many namespaces share a filtered list": {
			namespaces:  []string{"a", "b", "c", "private"},
			clusterWide: podList("a/p", "x/p"),
			found:       []string{"a/p"},
			requests:    1,
		},
		"the cluster-wide list is forbidden": {
			namespaces:  []string{"a", "b", "c", "private"},
			clusterWide: fail(http.StatusForbidden),
			found:       []string{"a/p", "b/p", "c/p"},
			denied:      []string{"", "private"},
			requests:    5,
		},
		"all namespaces": {
			namespaces:  []string{"a", ""},
			clusterWide: podList("a/p", "x/p"),
			found:       []string{"a/p", "x/p"},
			requests:    1,
		},
		"another rejection is an empty list": {
			namespaces:  []string{""},
			clusterWide: fail(http.StatusMethodNotAllowed),
			requests:    1,
		},
	}
	for name, test := range tests {
		runWithServer(t, name, func(t *testing.T, server *fakeServer, client *Client) {
			server.on(allPodsPath, test.clusterWide)
			server.on(podsInAnyNamespace, onePodPerNamespace)
			server.on("/api/v1/namespaces/private/pods", fail(http.StatusForbidden))
			found, denied, err := client.ListInNamespaces(t.Context(), Pods, test.namespaces, ListOptions{})
			require.NoError(t, err)
			require.Equal(t, test.found, keysOf(found))
			require.Equal(t, test.denied, denied)
			require.Len(t, server.requests(), test.requests)
		})
	}
}

func TestClusterScopedKindIsListedOnlyForAllNamespaces(t *testing.T) {
	require.Empty(t, namespacesToList(Namespaces, []string{"a"}))
	require.Equal(t, []string{""}, namespacesToList(Namespaces, []string{"a", ""}))
}

func TestListAllKinds(t *testing.T) {
	serve := func(server *fakeServer, widgetError string) {
		const code = http.StatusInternalServerError
		server.serveGroups(apiGroup("a.test", "v1"))
		server.on("/apis/a.test/v1", resourceList("Widget"))
		server.on("/apis/a.test/v1/namespaces/a/widgets", respond(code, status(code, widgetError)))
		server.on(podsPath, podList("a/p"))
	}
	runWithServer(t, "skips a kind whose webhook is down", func(t *testing.T, server *fakeServer, client *Client) {
		serve(server, "conversion webhook for a.test/v1, Kind=Widget failed")
		found, err := client.ListAllKinds(WithRetryPolicy(t.Context(), LongRetry), []string{"a"}, ListOptions{})
		require.NoError(t, err)
		require.Equal(t, []string{"a/p"}, keysOf(found))
	})
	runWithServer(t, "reports any other failure", func(t *testing.T, server *fakeServer, client *Client) {
		serve(server, "etcd is down")
		_, err := client.ListAllKinds(t.Context(), []string{"a"}, ListOptions{})
		require.EqualError(t, err, "listing Widget.a.test: etcd is down")
	})
}
