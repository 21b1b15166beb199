package kube

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGetMany(t *testing.T) {
	forbidden := fail(http.StatusForbidden)
	tests := map[string]struct {
		targets     []Target
		list        http.HandlerFunc
		clusterWide http.HandlerFunc
		found       []string
		requests    int
	}{
		"a few objects are read by name": {
			targets:  podTargets("app", "a/web", "a/absent"),
			found:    []string{"a/web"},
			requests: 2,
		},
		"one list by selector finds every object": {
			targets:  podTargets("app", "a/1", "a/2", "a/3"),
			list:     podList("a/1", "a/2", "a/3", "a/unrelated"),
			found:    []string{"a/1", "a/2", "a/3"},
			requests: 1,
		},
		"an object that lost its label is still found": {
			targets:  podTargets("app", "a/1", "a/2", "a/web"),
			list:     podList("a/1", "a/2"),
			found:    []string{"a/1", "a/2", "a/web"},
			requests: 2,
		},
		"a forbidden list falls back to reading by name": {
			targets:  podTargets("app", "a/1", "a/2", "a/web"),
			list:     forbidden,
			found:    []string{"a/web"},
			requests: 4,
		},
		"one metadata list shows that many objects are absent": {
			targets:  podTargets("", append(numbered("a/%d", 7), "a/web")...),
			list:     podList("a/web"),
			found:    []string{"a/web"},
			requests: 2,
		},
		"a truncated metadata list proves nothing": {
			targets:  podTargets("", append(numbered("a/%d", 7), "a/web")...),
			list:     podPage("next", numbered("a/unrelated-%d", 160)...),
			found:    []string{"a/web"},
			requests: 9,
		},
		"many namespaces share a cluster-wide list": {
			targets:     podTargets("app", numbered("n%d/p", 4)...),
			clusterWide: podList(numbered("n%d/p", 4)...),
			found:       numbered("n%d/p", 4),
			requests:    1,
		},
		"a forbidden cluster-wide list falls back to each namespace": {
			targets:     podTargets("app", "a/1", "a/2", "a/3", "b/p", "c/p", "d/p"),
			clusterWide: forbidden,
			list:        podList("a/1", "a/2", "a/3"),
			found:       []string{"a/1", "a/2", "a/3"},
			requests:    5,
		},
	}
	for name, test := range tests {
		runWithServer(t, name, func(t *testing.T, server *fakeServer, client *Client) {
			server.on(podsPath, test.list)
			server.on(allPodsPath, test.clusterWide)
			server.on(webPath, respondOK(pod("a/web")))
			server.on("/", fail(http.StatusNotFound))
			found, err := client.GetMany(t.Context(), test.targets)
			require.NoError(t, err)
			require.ElementsMatch(t, test.found, keysOf(slices.Collect(maps.Values(found))))
			require.Len(t, server.requests(), test.requests)
		})
	}
}

func TestGetManyErrorsNameTheRequest(t *testing.T) {
	for want, targets := range map[string][]Target{
		"reading Pod/a/1: Bad Request": podTargets("app", "a/1"),
		"listing Pod: Bad Request":     podTargets("app", "a/1", "a/2", "a/3"),
	} {
		runWithServer(t, want, func(t *testing.T, server *fakeServer, client *Client) {
			server.on("/", fail(http.StatusBadRequest))
			_, err := client.GetMany(t.Context(), targets)
			require.EqualError(t, err, want)
		})
	}
}
