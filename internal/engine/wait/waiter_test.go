package wait

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

const (
	podsPath        = "/api/v1/namespaces/n/pods"
	deploymentsPath = "/apis/apps/v1/namespaces/n/deployments"
)

var podRefs = []kube.Ref{kube.Pods.At("n", "a")}

// waitCase is a wait of at most a minute for one pod or Deployment, on a fake clock.
type waitCase struct {
	// before is the pod at the start, and after is the pod from ten seconds on. Either is empty if there is no pod.
	before, after string
	took          time.Duration
	err           string
}

// changingPod denies watches, so the client polls.
type changingPod struct {
	before, after kubetest.Responses
	changesAt     time.Time
}

func (c changingPod) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case request.URL.Query().Has("watch"):
		return kubetest.Responses{request.URL.Path: http.StatusForbidden}.RoundTrip(request)
	case time.Now().Before(c.changesAt):
		return c.before.RoundTrip(request)
	default:
		return c.after.RoundTrip(request)
	}
}

func serving(t *testing.T, pod string) kubetest.Responses {
	t.Helper()
	if pod == "" {
		return kubetest.Responses{podsPath: kubetest.ListOf()}
	}
	path := podsPath
	if strings.HasPrefix(pod, "Deployment") {
		path = deploymentsPath
	}
	return kubetest.Responses{path: kubetest.ListOf(kubetest.Object(t, pod)), path + "/a": kubetest.Object(t, pod)}
}

func checkWaits(t *testing.T, wait func(context.Context, Waiter) error, cases map[string]waitCase) {
	t.Helper()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				transport := changingPod{serving(t, test.before), serving(t, test.after), start.Add(10 * time.Second)}
				client, err := kube.NewClient(&rest.Config{Host: "http://cluster.test", Transport: transport})
				require.NoError(t, err)
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()

				err = wait(ctx, New(client, &explain.Redactor{ShowValues: true}))
				if test.err == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, test.err)
				}
				require.InDelta(t, test.took.Seconds(), time.Since(start).Seconds(), 1)
			})
		})
	}
}

func TestAwait(t *testing.T) {
	const (
		gaveUp   = "will not recover without a change:\n  Pod/n/a: "
		badImage = "Pod/n/a spec: {containers: [{image: A}]}, " +
			"status: {containerStatuses: [{name: c, image: A, state: {waiting: {reason: InvalidImageName}}}]}"
	)
	checkWaits(t, func(ctx context.Context, w Waiter) error {
		_, err := w.Await(ctx, podRefs, readiness.Evaluate)
		return err
	}, map[string]waitCase{
		"ready at once":    {readyPod, readyPod, 0, ""},
		"it becomes ready": {pendingPod, readyPod, 10 * time.Second, ""},
		"it has failed":    {failedPod, failedPod, 0, gaveUp + "Failed"},
		"it appears":       {"", readyPod, 10 * time.Second, ""},
		"it fails":         {pendingPod, failedPod, 10 * time.Second, gaveUp + "Failed"},
		"an invalid image": {badImage, badImage, podCheckInterval, gaveUp + "container c: InvalidImageName"},
		"never ready":      {pendingPod, pendingPod, time.Minute, "timed out waiting for:\n  Pod/n/a: Pending"},
	})
}

func TestAwaitGone(t *testing.T) {
	const held = "Pod/n/a metadata: {uid: old, finalizers: [f]}"
	checkWaits(t, func(ctx context.Context, w Waiter) error { return w.AwaitGone(ctx, podRefs) }, map[string]waitCase{
		"gone already": {"", held, 0, ""},
		"it goes":      {held, "", 10 * time.Second, ""},
		"replaced":     {held, "Pod/n/a metadata: {uid: new}", 10 * time.Second, ""},
		"it stays": {
			held,
			held,
			time.Minute,
			"timed out waiting for deletion:\n  Pod/n/a: held by the finalizer f",
		},
	})
}

func TestWhileStarting(t *testing.T) {
	checkWaits(t, func(ctx context.Context, w Waiter) error {
		starting, cancel := w.WhileStarting(ctx, targetsFor(podRefs, nil))
		defer cancel()
		<-starting.Done()
		return context.Cause(starting)
	}, map[string]waitCase{
		"it becomes ready": {pendingPod, readyPod, 10*time.Second + DependencyTimeout, "canceled"},
		"it is gone":       {"", "", DependencyTimeout, "canceled"},
		"it fails":         {pendingPod, failedPod, 10 * time.Second, "Pod/n/a: Failed"},
		"never ready":      {pendingPod, pendingPod, time.Minute, "deadline exceeded"},
	})
}

func TestReadyObjectsNeedNoRequest(t *testing.T) {
	target := &Target{Object: explain.Object{Live: kubetest.Object(t, readyPod)}, CheckReadiness: true}
	require.NoError(t, Waiter{}.UntilReady(t.Context(), []*Target{target}))
}

func TestExplainDescribesTheFirstUnreadyObjects(t *testing.T) {
	cluster := kubetest.Responses{podsPath + "/ready": kubetest.Object(t, readyPod)}
	refs := []kube.Ref{kube.Pods.At("n", "ready"), kube.Pods.At("n", "missing")}
	for name := range strings.FieldsSeq("a b c d e f g") {
		cluster[podsPath+"/"+name] = kubetest.Object(t, pendingPod)
		refs = append(refs, kube.Pods.At("n", name))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Equal(t, `
  Pod/n/a: Pending
  Pod/n/b: Pending
  Pod/n/c: Pending
  Pod/n/d: Pending
  Pod/n/e: Pending
  and for Pod/n/f, Pod/n/g`, New(cluster.Client(t), &explain.Redactor{ShowValues: true}).Explain(ended, refs))
}
