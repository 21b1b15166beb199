package openyurt

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// nodeThatIs returns the node n1. The words are "member", "edge", "cordoned", and a reason for its condition.
func nodeThatIs(words string) *unstructured.Unstructured {
	var labels, fields string
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "member":
			labels += poolLabel + ": east, "
		case "edge":
			labels += edgeWorkerLabel + ": 'true', "
		case "cordoned":
			fields += "spec: {unschedulable: true}, "
		default:
			status := map[bool]string{true: "True", false: "False"}[strings.HasSuffix(word, "Failed")]
			fields += fmt.Sprintf("status: {conditions: [{type: %s, status: '%s', reason: %s}]}, ",
				conversionCondition, status, word)
		}
	}
	return parseObject("{apiVersion: v1, kind: Node, " + fields + "metadata: {name: n1, labels: {" + labels + "}}}")
}

func TestProgress(t *testing.T) {
	for words, want := range map[string]readiness.State{
		"convert: member":                          readiness.Pending,
		"convert: member Converted":                readiness.Pending,
		"convert: member Reverted":                 readiness.Pending,
		"convert: member edge cordoned Converting": readiness.Pending,
		"convert: member edge cordoned Reverting":  readiness.Pending,
		"convert: member edge cordoned Converted":  readiness.Pending,
		"convert: member edge Converted":           readiness.Ready,
		"convert: member edge":                     readiness.Ready,
		"convert: cordoned Converting":             readiness.Ready,
		"convert: member cordoned ConvertFailed":   readiness.Failed,
		"revert: edge Converted":                   readiness.Pending,
		"revert: edge Reverted":                    readiness.Pending,
		"revert: cordoned Converting":              readiness.Pending,
		"revert: cordoned Reverted":                readiness.Pending,
		"revert: Reverted":                         readiness.Ready,
		"revert: cordoned ConvertFailed":           readiness.Ready,
		"revert: member cordoned Converting":       readiness.Ready,
		"revert: edge cordoned RevertFailed":       readiness.Failed,
	} {
		verb, node, _ := strings.Cut(words, ":")
		p := progress{conversion: map[string]conversion{"convert": convert, "revert": revert}[verb]}
		p.observe(nodeThatIs(node))
		require.Equal(t, want, p.state(), words)
	}
}

func TestStaleFailureCountsOnlyIfItComesAgain(t *testing.T) {
	failed := nodeThatIs("member cordoned ConvertFailed")
	p := progress{conversion: convert, staleFailure: new(conditionOf(failed))}
	p.observe(failed)
	require.Equal(t, readiness.Pending, p.state())
	p.observe(nodeThatIs("member cordoned Converting"))
	p.observe(failed)
	require.Equal(t, readiness.Failed, p.state())
}

const failedJob = `{apiVersion: batch/v1, kind: Job,
	metadata: {namespace: yurt, name: job, labels: {` + conversionJobLabel + `: n1}},
	spec: {selector: {matchLabels: {of: job}}, template: {spec: {}}},
	status: {conditions: [{type: Failed, status: 'True'}]}}`

func serverWithJobs(objects ...string) *typedtest.Server {
	server := &typedtest.Server{Objects: objects}
	server.CustomKinds = append(server.CustomKinds, parseObject(failedJob).GroupVersionKind())
	return server
}

func TestFindPending(t *testing.T) {
	const failed = "member cordoned ConvertFailed"
	pending := []readiness.State{readiness.Pending}
	for name, tc := range map[string]struct {
		node, job, forbidden string
		isCertain            bool
		want                 []readiness.State
	}{
		"not started":                  {node: "member", isCertain: true, want: pending},
		"not started, unknown manager": {node: "member"},
		"started, unknown manager":     {node: "member Converting", want: pending},
		"converted and cordoned":       {node: "member edge cordoned", isCertain: true},
		"stale failure":                {node: failed, isCertain: true, want: pending},
		"stale, unknown manager":       {node: failed},
		"failure with its Job":         {node: failed, job: failedJob, want: []readiness.State{readiness.Failed}},
		"Jobs cannot be read":          {node: failed, forbidden: "Job", want: []readiness.State{readiness.Failed}},
	} {
		t.Run(name, func(t *testing.T) {
			server := serverWithJobs(string(encode(nodeThatIs(tc.node))))
			server.Forbidden = tc.forbidden
			if tc.job != "" {
				server.Objects = append(server.Objects, tc.job)
			}
			waiter := conversionWaiter{scope: server.Scope(t), isCertain: tc.isCertain}
			found, err := waiter.findPending(t.Context(), convert, []string{"n1", "gone"})
			require.NoError(t, err)
			var states []readiness.State
			for _, p := range found {
				states = append(states, p.state())
			}
			require.Equal(t, tc.want, states)
		})
	}
}

// withLogs answers a request for a pod's log with the request's path.
type withLogs struct{ *typedtest.Server }

func (s withLogs) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(r.URL.Path, "/log") {
		return s.Server.RoundTrip(r)
	}
	response := httptest.NewRecorder()
	_, err := io.WriteString(response, "first line\n"+r.URL.Path+"\n")
	return response.Result(), err
}

func TestFailureShowsTheLogOfTheLastPodThatFailed(t *testing.T) {
	pod := func(name string, minute int, phase string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, status: {phase: %s}, metadata: {namespace: yurt, name: %s,
			labels: {of: job}, creationTimestamp: '2026-01-01T00:0%d:00Z'}}`, phase, name, minute)
	}
	server := serverWithJobs(failedJob, pod("a", 1, "Failed"), pod("b", 2, "Failed"), pod("c", 3, "Running"))
	server.Scope(t)
	client, err := kube.NewClient(&rest.Config{Host: "http://cluster.test", Transport: withLogs{server}})
	require.NoError(t, err)
	scope := &typed.Scope{Engine: engine.New(client, engine.Operators{})}

	failed := &progress{conversion: convert, node: nodeThatIs("member cordoned ConvertFailed")}
	require.ErrorContains(t, explainConversions(t.Context(), scope, []*progress{failed}), `
  the log of pod b ends with:
    first line
    /api/v1/namespaces/yurt/pods/b/log
  The node stays cordoned. Fix the cause, run `+"`kubectl delete job -n yurt job`")
}
