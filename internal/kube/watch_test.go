package kube

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

type event struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

func stream(events ...event) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, e := range events {
			respondOK(e)(w, r)
		}
	}
}

func listOrWatch(list, watch http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") {
			watch(w, r)
		} else {
			list(w, r)
		}
	}
}

func terminatingPod(key string) *unstructured.Unstructured {
	u := pod(key)
	u.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	return u
}

func exists(_ context.Context, _ Ref, live *unstructured.Unstructured) (bool, error) {
	return live != nil, nil
}

func isGone(_ context.Context, _ Ref, live *unstructured.Unstructured) (bool, error) {
	return live == nil, nil
}

func TestWaitUntilWatchesFromTheListedVersion(t *testing.T) {
	runWithServer(t, "one object, by name", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, listOrWatch(podList(), stream(event{watch.Added, pod("a/web")})))
		require.NoError(t, client.WaitUntil(t.Context(), podTargets("app", "a/web"), exists))
		require.Equal(t, []string{
			"GET " + podsPath + "?fieldSelector=metadata.name=web&limit=500",
			"GET " + podsPath + "?fieldSelector=metadata.name=web&resourceVersion=7&watch=true",
		}, server.requests())
	})
	runWithServer(t, "several objects, by selector", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, listOrWatch(podList("a/1", "a/2"), stream(
			event{watch.Deleted, pod("a/unrelated")},
			event{watch.Deleted, terminatingPod("a/1")},
			event{watch.Deleted, terminatingPod("a/2")},
		)))
		require.NoError(t, client.WaitUntil(t.Context(), podTargets("app", "a/1", "a/2"), isGone))
		require.Equal(t, []string{
			"GET " + podsPath + "?labelSelector=app&limit=500",
			"GET " + podsPath + "?labelSelector=app&resourceVersion=7&watch=true",
		}, server.requests())
	})
}

func TestWaitUntilListsAgain(t *testing.T) {
	tests := map[string]struct {
		watch http.HandlerFunc
		after time.Duration
	}{
		"the watch is forbidden": {fail(http.StatusForbidden), pollInterval},
		"the watch expires":      {stream(event{watch.Error, status(http.StatusGone, "too old")}), pollInterval},
		"the connection is dead": {hang, resyncPeriod},
	}
	for name, test := range tests {
		runWithServer(t, name, func(t *testing.T, server *fakeServer, client *Client) {
			server.on(podsPath, listOrWatch(inTurn(podList(), podList("a/web")), test.watch))
			start := time.Now()
			require.NoError(t, client.WaitUntil(t.Context(), podTargets("", "a/web"), exists))
			require.Equal(t, test.after, time.Since(start))
		})
	}
}

func TestWaitUntilFallbacks(t *testing.T) {
	runWithServer(t, "polls by name if listing is forbidden", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, fail(http.StatusForbidden))
		server.on(webPath, fail(http.StatusNotFound), respondOK(pod("a/web")))
		require.NoError(t, client.WaitUntil(t.Context(), podTargets("", "a/web"), exists))
		require.Len(t, server.requests(), 4)
	})
	runWithServer(t, "splits a forbidden cluster-wide list", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(allPodsPath, fail(http.StatusForbidden))
		server.on(podsInAnyNamespace, onePodPerNamespace)
		require.NoError(t, client.WaitUntil(t.Context(), podTargets("", numbered("n%d/p", 4)...), exists))
		require.Len(t, server.requests(), 5)
	})
	runWithServer(t, "a removed label is not a deletion", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, listOrWatch(
			inTurn(podList("a/1", "a/web"), podList()),
			stream(event{watch.Deleted, terminatingPod("a/1")}, event{watch.Deleted, pod("a/web")}),
		))
		server.on(webPath, respondOK(pod("a/web")))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := client.WaitUntil(ctx, podTargets("app", "a/1", "a/web"), isGone)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestWaitUntilStopsAtTheFirstError(t *testing.T) {
	runWithServer(t, "a check fails", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsInAnyNamespace, listOrWatch(onePodPerNamespace, hang))
		errFailed := errors.New("the pod failed")
		check := func(_ context.Context, ref Ref, _ *unstructured.Unstructured) (bool, error) {
			if ref.Namespace == "b" {
				return false, errFailed
			}
			return false, nil
		}
		require.Equal(t, errFailed, client.WaitUntil(t.Context(), podTargets("", "a/p", "b/p"), check))
	})
	runWithServer(t, "a list fails", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, fail(http.StatusBadRequest))
		require.EqualError(t, client.WaitUntil(t.Context(), podTargets("", "a/p"), exists), "Bad Request")
	})
}

func TestFinalState(t *testing.T) {
	runWithServer(t, "replays the deletion", func(t *testing.T, server *fakeServer, client *Client) {
		deleted := terminatingPod("a/web")
		server.on(podsPath, stream(event{watch.Modified, pod("a/web")}, event{watch.Deleted, deleted}))
		require.Equal(t, deleted, client.FinalState(t.Context(), web, "5"))
		want := "GET " + podsPath + "?fieldSelector=metadata.name=web&resourceVersion=5&watch=true"
		require.Equal(t, []string{want}, server.requests())
	})
	runWithServer(t, "watching is forbidden", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(podsPath, fail(http.StatusForbidden))
		require.Nil(t, client.FinalState(t.Context(), web, "5"))
	})
}
