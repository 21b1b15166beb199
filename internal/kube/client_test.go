package kube

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	podsPath = "/api/v1/namespaces/a/pods"
	webPath  = podsPath + "/web"
)

var web = Pods.At("a", "web")

func TestRefOfClusterScopedKindHasNoNamespace(t *testing.T) {
	require.Equal(t, "Namespace/shop", Namespaces.At("a", "shop").ID().String())
	require.Equal(t, "Pod/a/web", web.ID().String())
}

func TestGet(t *testing.T) {
	runWithServer(t, "found", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, respondOK(pod("a/web")))
		live, err := client.Get(t.Context(), web)
		require.NoError(t, err)
		require.Equal(t, pod("a/web"), live)
	})
	runWithServer(t, "not found", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, fail(http.StatusNotFound))
		live, err := client.Get(t.Context(), web)
		require.NoError(t, err)
		require.Nil(t, live)
	})
	runWithServer(t, "a proxy's 404 is an error", func(t *testing.T, server *fakeServer, client *Client) {
		server.serveGroups()
		_, err := client.Get(t.Context(), web)
		require.True(t, apierrors.IsNotFound(err), err)
	})
	runWithServer(t, "the kind was removed after discovery", func(t *testing.T, server *fakeServer, client *Client) {
		server.on("/api/v1", resourceList("Pod"), resourceList("Node"))
		_, err := client.Resolve(t.Context(), Pods.GroupVersionKind)
		require.NoError(t, err)
		live, err := client.Get(t.Context(), web)
		require.NoError(t, err)
		require.Nil(t, live)
	})
	runWithServer(t, "the response is not JSON", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") })
		_, err := client.Get(t.Context(), web)
		require.ErrorContains(t, err, "not from a Kubernetes API server")
	})
}

func TestWriteRequests(t *testing.T) {
	tests := map[string]struct {
		write     func(*Client, context.Context, Ref, map[string]any, WriteOptions) (Response, error)
		dryRun    bool
		request   string
		patchType string
	}{
		"apply": {
			write:     (*Client).Apply,
			request:   "PATCH " + webPath + "?fieldManager=me&fieldValidation=Strict&force=true",
			patchType: "application/apply-patch+yaml",
		},
		"create as a dry run": {
			write:   (*Client).Create,
			dryRun:  true,
			request: "POST " + podsPath + "?dryRun=All&fieldManager=me&fieldValidation=Strict",
		},
		"merge patch": {
			write:     (*Client).MergePatch,
			request:   "PATCH " + webPath + "?fieldManager=me&fieldValidation=Strict",
			patchType: "application/merge-patch+json",
		},
	}
	for name, test := range tests {
		runWithServer(t, name, func(t *testing.T, server *fakeServer, client *Client) {
			content := map[string]any{"value": "é\u0085\u007f\ufeff\uffff"}
			server.on("/", func(w http.ResponseWriter, r *http.Request) {
				require.Equal(t, test.patchType, r.Header.Get("Content-Type"))
				body, err := io.ReadAll(r.Body)
				require.NoError(t, err)
				var received map[string]any
				require.NoError(t, yaml.Unmarshal(body, &received))
				w.Header().Set("Warning", `299 - "deprecated"`)
				respondOK(received)(w, r)
			})

			response, err := test.write(client, t.Context(), web, content, WriteOptions{"me", test.dryRun})
			require.NoError(t, err)
			require.Equal(t, []string{test.request}, server.requests())
			require.Equal(t, content, response.Object.Object, "the body must survive a YAML parser")
			require.Equal(t, []string{"deprecated"}, response.Warnings)
		})
	}
}

func TestDelete(t *testing.T) {
	tests := map[string]struct {
		response http.HandlerFunc
		gone     bool
	}{
		"deleted":         {respondOK(pod("a/web")), true},
		"already deleted": {fail(http.StatusNotFound), true},
		"terminating":     {respondOK(terminatingPod("a/web")), false},
	}
	for name, test := range tests {
		runWithServer(t, name, func(t *testing.T, server *fakeServer, client *Client) {
			server.on("DELETE "+webPath, test.response)
			gone, err := client.Delete(t.Context(), web, metav1.DeleteOptions{})
			require.NoError(t, err)
			require.Equal(t, test.gone, gone)
		})
	}
	runWithServer(t, "failed precondition", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			require.JSONEq(t, `{"preconditions": {"uid": "old"}}`, string(body))
			fail(http.StatusConflict)(w, r)
		})
		gone, err := client.Delete(t.Context(), web, *metav1.NewPreconditionDeleteOptions("old"))
		require.True(t, apierrors.IsConflict(err), err)
		require.False(t, gone)
	})
}

func TestReachable(t *testing.T) {
	runWithServer(t, "the server responds", func(t *testing.T, server *fakeServer, client *Client) {
		server.on("/api", respondOK(nil))
		require.True(t, client.Reachable(t.Context()))
	})
	runWithServer(t, "a failed probe is cached", func(t *testing.T, server *fakeServer, client *Client) {
		server.on("/api", hang, respondOK(nil))
		require.False(t, client.Reachable(t.Context()))
		require.False(t, client.Reachable(t.Context()))
		require.Len(t, server.requests(), 1)
	})
	runWithServer(t, "no probe after a successful request", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, respondOK(pod("a/web")))
		_, err := client.Get(t.Context(), web)
		require.NoError(t, err)
		require.True(t, client.Reachable(t.Context()))
		require.Equal(t, []string{"GET " + webPath}, server.requests())
	})
}

func TestRequestToken(t *testing.T) {
	runWithServer(t, "issued", func(t *testing.T, server *fakeServer, client *Client) {
		server.on("POST /api/v1/namespaces/a/serviceaccounts/ci/token", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			require.Contains(t, string(body), `"spec":{"audiences":["vault"]}`)
			issued := map[string]any{"token": "abc", "expirationTimestamp": "2030-01-02T00:00:00Z"}
			respondOK(map[string]any{"status": issued})(w, r)
		})
		request := TokenRequest{Namespace: "a", Name: "ci", Audiences: []string{"vault"}}
		token, expires, err := client.RequestToken(t.Context(), request)
		require.NoError(t, err)
		require.Equal(t, "abc", token)
		require.Equal(t, time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC), expires)
	})
}
