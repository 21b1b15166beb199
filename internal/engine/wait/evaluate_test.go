package wait

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

const (
	readyPod   = "Pod/n/a status: {phase: Succeeded}"
	pendingPod = "Pod/n/a status: {phase: Pending}"
	failedPod  = "Pod/n/a status: {phase: Failed}"
)

func TestEvaluate(t *testing.T) {
	never := []readiness.Rule{func(*unstructured.Unstructured) readiness.Result { return readiness.Waiting("rule") }}
	for name, test := range map[string]struct {
		target Target
		live   string
		state  readiness.State
		reason string
	}{
		"nothing to wait for":   {Target{}, failedPod, readiness.Ready, ""},
		"ready":                 {Target{CheckReadiness: true}, readyPod, readiness.Ready, ""},
		"ready, but for a rule": {Target{CheckReadiness: true, Rules: never}, readyPod, readiness.Pending, "rule"},
		"readiness comes first": {Target{CheckReadiness: true, Rules: never}, failedPod, readiness.Failed, "Failed"},
		"only a rule":           {Target{Rules: never}, failedPod, readiness.Pending, "rule"},
		"deleted":               {Target{CheckReadiness: true}, "", readiness.Failed, "it was deleted"},
		"someone else creates it": {
			Target{Rules: never, MayAppear: true},
			"",
			readiness.Pending,
			"it does not exist yet",
		},
	} {
		if test.live != "" {
			test.target.Live = kubetest.Object(t, test.live)
		}
		result := Waiter{}.evaluate(t.Context(), &test.target)
		require.Equal(t, test.state, result.State, name)
		require.Equal(t, test.reason, result.Reason, name)
	}
}

func TestJobThatItsTTLDeleted(t *testing.T) {
	const job = "Job.batch/n/a spec: {ttlSecondsAfterFinished: 0}"
	deleted := func(condition string) any {
		final := kubetest.Object(t, job+", status: {conditions: [{status: 'True', type: "+condition+"}]}")
		return map[string]any{"type": "DELETED", "object": final}
	}
	for name, test := range map[string]struct {
		completed bool
		history   any
		state     readiness.State
		reason    string
	}{
		"known to be complete": {true, nil, readiness.Ready, ""},
		"it completed":         {false, deleted("Complete"), readiness.Ready, ""},
		"it failed":            {false, deleted("Failed"), readiness.Failed, "Failed"},
		"it was still running": {false, deleted("Other"), readiness.Failed, "it was deleted, and it is not complete"},
		"watch is denied":      {false, http.StatusForbidden, readiness.Failed, "before its result could be seen"},
	} {
		target := &Target{CheckReadiness: true, Completed: test.completed}
		target.Declared = kubetest.Object(t, job)
		target.Ref = kube.Resource{GroupVersionKind: object.Job.WithVersion("v1"), Plural: "jobs"}.At("", "a")
		client := kubetest.Responses{"/apis/batch/v1/jobs": test.history}.Client(t)
		result := New(client, nil).evaluate(t.Context(), target)
		require.Equal(t, test.state, result.State, name)
		require.Contains(t, result.Reason, test.reason, name)
	}
}

func TestUnboundPVCIsReadyIfItWaitsForItsFirstConsumer(t *testing.T) {
	storageClasses := metav1.APIResourceList{
		APIResources: []metav1.APIResource{{Name: "storageclasses", Kind: "StorageClass", Verbs: []string{"list"}}},
	}
	const classes = "/apis/storage.k8s.io/v1/storageclasses/"
	client := kubetest.Responses{
		"/apis/storage.k8s.io/v1": storageClasses,
		classes + "late":          map[string]any{"volumeBindingMode": "WaitForFirstConsumer"},
		classes + "immediate":     map[string]any{"volumeBindingMode": "Immediate"},
		classes + "denied":        http.StatusForbidden,
	}.Client(t)
	for fields, want := range map[string]readiness.State{
		"spec: {storageClassName: late}":                        readiness.Ready,
		"spec: {storageClassName: denied}":                      readiness.Ready,
		"spec: {storageClassName: immediate}":                   readiness.Pending,
		"spec: {storageClassName: missing}":                     readiness.Pending,
		"spec: {}":                                              readiness.Pending,
		"spec: {storageClassName: late, volumeName: a}":         readiness.Pending,
		"spec: {storageClassName: late}, status: {phase: Lost}": readiness.Failed,
	} {
		target := &Target{CheckReadiness: true}
		target.Live = kubetest.Object(t, "PersistentVolumeClaim/n/a "+fields)
		require.Equal(t, want, New(client, nil).evaluate(t.Context(), target).State, fields)
	}
}
