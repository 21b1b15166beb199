package engine

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// frozenObject is a transport that answers every read with the same object, or with a list of that object.
type frozenObject struct{ live *unstructured.Unstructured }

func (f frozenObject) RoundTrip(request *http.Request) (*http.Response, error) {
	body := map[string]any{"items": []any{f.live}}
	if strings.HasSuffix(request.URL.Path, "/"+f.live.GetName()) {
		body = f.live.Object
	}
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	err := json.NewEncoder(recorder).Encode(body)
	return recorder.Result(), err
}

// forAMinute runs a step on a fake clock, with a timeout of a minute. The live object never changes.
func forAMinute(t *testing.T, g given, step func(context.Context, *run, *task) error) (took time.Duration, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r, task := g.start(t)
		r.client, err = kube.NewClient(&rest.Config{Host: "http://cluster.test", Transport: frozenObject{task.live}})
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		err = step(ctx, r, task)
		took = time.Since(start)
	})
	return took, err
}

func TestCreateIsInterruptedOnceItsAnchorIsTakenOver(t *testing.T) {
	beatUntilDone := func(ctx context.Context, r *run, t *task) error {
		r.creation.hold(t.id, t.ref)
		ctx, stop := r.startHeartbeat(ctx)
		<-ctx.Done()
		return stop()
	}
	took, err := forAMinute(t, given{applied: configMap, live: theirs, arrange: creating}, beatUntilDone)
	require.ErrorIs(t, err, errTakenOver)
	require.Less(t, took, heartbeat.Timeout)

	took, err = forAMinute(t, given{applied: configMap, live: unfinished, arrange: creating}, beatUntilDone)
	require.NoError(t, err)
	require.Equal(t, time.Minute, took)
}

func TestWriteNamesTheFinalizerThatHoldsTheOldObject(t *testing.T) {
	const held = "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z', finalizers: [example.com/never]}"
	write := func(ctx context.Context, r *run, t *task) error { return r.write(ctx, t) }
	took, err := forAMinute(t, given{applied: configMap, live: held, action: ownership.Create}, write)
	require.ErrorContains(t, err, "timed out waiting for deletion")
	require.ErrorContains(t, err, "held by the finalizer example.com/never")
	require.Equal(t, time.Minute, took)
}
