package kube

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var widgetV1 = schema.GroupVersionKind{Group: "a.test", Version: "v1", Kind: "Widget"}

func TestResolve(t *testing.T) {
	runWithServer(t, "caches a hit but not a miss", func(t *testing.T, server *fakeServer, client *Client) {
		server.on("/apis/a.test/v1", resourceList("Gadget"), resourceList("Gadget", "Widget"))
		_, err := client.Resolve(t.Context(), widgetV1)
		require.True(t, IsNotServed(err))
		require.EqualError(t, err, "the cluster does not serve the kind Widget in a.test/v1")

		for range 2 {
			resource, err := client.Resolve(t.Context(), widgetV1)
			require.NoError(t, err)
			require.Equal(t, Resource{widgetV1, "widgets", true}, resource)
		}
		require.Equal(t, []string{"GET /apis/a.test/v1", "GET /apis/a.test/v1"}, server.requests())
	})
	runWithServer(t, "an unknown group", func(t *testing.T, server *fakeServer, client *Client) {
		server.serveGroups()
		_, err := client.Resolve(t.Context(), widgetV1)
		require.True(t, IsNotServed(err), err)
	})
	runWithServer(t, "a wrong address is not a missing kind", func(t *testing.T, _ *fakeServer, client *Client) {
		_, err := client.Resolve(t.Context(), widgetV1)
		require.ErrorContains(t, err, "cluster.test is not a Kubernetes API server")
		require.False(t, IsNotServed(err))
	})
	runWithServer(t, "an outage is not a missing kind", func(t *testing.T, server *fakeServer, client *Client) {
		server.on("/", fail(http.StatusServiceUnavailable))
		_, err := client.Resolve(t.Context(), widgetV1)
		require.True(t, apierrors.IsServiceUnavailable(err), err)
	})
}

func serveCustomKinds(server *fakeServer) {
	server.serveGroups(apiGroup("a.test", "v2", "v1"), apiGroup("b.test", "v1"), apiGroup("down.test", "v1"))
	server.on("/apis/a.test/v2", resourceList("Widget"))
	server.on("/apis/a.test/v1", resourceList("Widget", "Gadget"))
	server.on("/apis/b.test/v1", resourceList("Widget", "Pod"))
	server.on("/apis/down.test/v1", fail(http.StatusServiceUnavailable))
}

func TestResolveAnyVersion(t *testing.T) {
	for requested, want := range map[string]string{"": "v2", "v1": "v1", "v1alpha1": "v2"} {
		runWithServer(t, "version "+requested, func(t *testing.T, server *fakeServer, client *Client) {
			serveCustomKinds(server)
			resource, err := client.ResolveAnyVersion(t.Context(), widgetV1.GroupKind().WithVersion(requested))
			require.NoError(t, err)
			require.Equal(t, want, resource.Version)
		})
	}
}

func TestFindKind(t *testing.T) {
	for kind, want := range map[string]string{
		"pod":           "/v1, Kind=Pod",
		"Pod.b.test":    "b.test/v1, Kind=Pod",
		"gadget":        "a.test/v1, Kind=Gadget",
		"gadgets":       "a.test/v1, Kind=Gadget",
		"Widget.a.test": "a.test/v2, Kind=Widget",
	} {
		runWithServer(t, kind, func(t *testing.T, server *fakeServer, client *Client) {
			serveCustomKinds(server)
			resource, err := client.FindKind(t.Context(), schema.ParseGroupKind(kind))
			require.NoError(t, err)
			require.Equal(t, want, resource.String())
		})
	}
	for kind, want := range map[string]string{
		"Widget":       "the kind Widget could be Widget.a.test or Widget.b.test: add its group",
		"Gizmo":        "the cluster does not serve the kind Gizmo",
		"Gizmo.a.test": "the cluster does not serve the kind Gizmo.a.test",
	} {
		runWithServer(t, kind, func(t *testing.T, server *fakeServer, client *Client) {
			serveCustomKinds(server)
			_, err := client.FindKind(t.Context(), schema.ParseGroupKind(kind))
			require.EqualError(t, err, want)
		})
	}
}

func TestListableResources(t *testing.T) {
	runWithServer(t, "one version of each available kind", func(t *testing.T, server *fakeServer, client *Client) {
		serveCustomKinds(server)
		resources, err := client.ListableResources(t.Context())
		require.NoError(t, err)
		var names []string
		for _, resource := range resources {
			names = append(names, resource.GroupVersion().String()+" "+resource.Plural)
		}
		want := []string{"v1 pods", "a.test/v1 gadgets", "a.test/v2 widgets", "b.test/v1 pods", "b.test/v1 widgets"}
		require.Equal(t, want, names)
	})
	runWithServer(t, "a forbidden group is an error", func(t *testing.T, server *fakeServer, client *Client) {
		server.serveGroups(apiGroup("a.test", "v1"))
		server.on("/apis/a.test/v1", fail(http.StatusForbidden))
		_, err := client.ListableResources(t.Context())
		require.True(t, apierrors.IsForbidden(err), err)
	})
}
