package wait

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// deployment has four replicas, of which one may be unavailable.
func deployment(ready int, progressing string) string {
	return fmt.Sprintf(`Deployment.apps/n/a spec: {replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 1}}},
		status: {replicas: 4, updatedReplicas: 4, readyReplicas: %d, availableReplicas: %[1]d,
		conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: %s}]}`,
		ready, progressing)
}

const (
	rolling = "ReplicaSetUpdated"
	overdue = "ProgressDeadlineExceeded"
)

// untilReady waits as an apply does, and returns a degraded object's warning as an error.
func untilReady(rules ...readiness.Rule) func(context.Context, Waiter) error {
	return func(ctx context.Context, w Waiter) error {
		kind := object.Deployment.WithVersion("v1")
		deployments := kube.Resource{GroupVersionKind: kind, Plural: "deployments", Namespaced: true}
		targets := targetsFor([]kube.Ref{deployments.At("n", "a")}, rules)
		targets[0].CheckReadiness = true
		err := w.UntilReady(ctx, targets)
		if targets[0].Degraded != "" {
			return errors.New("degraded: " + targets[0].Degraded)
		}
		return err
	}
}

func TestOnlyANewFailureEndsAWait(t *testing.T) {
	failed := deployment(0, overdue)
	checkWaits(t, untilReady(), map[string]waitCase{
		"it recovers":    {failed, deployment(4, rolling), 10 * time.Second, ""},
		"it stays":       {failed, failed, time.Minute, "has not recovered from an earlier failure: Progress deadline"},
		"it is new":      {deployment(0, rolling), failed, 10 * time.Second, "will not recover"},
		"it fails again": {failed, deployment(0, overdue+", message: other"), 10 * time.Second, "will not recover"},
	})
}

func TestDegradedWorkloadGetsItsGrace(t *testing.T) {
	degraded := deployment(3, rolling)
	checkWaits(t, untilReady(), map[string]waitCase{
		"it completes":          {degraded, deployment(4, rolling), 10 * time.Second, ""},
		"it stays":              {degraded, degraded, 30 * time.Second, "degraded: Available: 3/4"},
		"its deadline passes":   {degraded, deployment(3, overdue), 30 * time.Second, "degraded: Progress deadline"},
		"half the time is left": {deployment(0, rolling), degraded, 35*time.Second + time.Second/2, "degraded"},
		"it gets worse":         {degraded, deployment(2, rolling), time.Minute, "timed out"},
	})
	checkWaits(t, untilReady(readiness.Field(object.MustParsePath(".status.absent"), nil)), map[string]waitCase{
		"an expectation is unmet": {degraded, degraded, time.Minute, "timed out"},
	})
}

func TestHeartbeatDoesNotOutdateAStatus(t *testing.T) {
	atGeneration := func(generation int, text string) string {
		text = strings.Replace(text, "status: {", "status: {observedGeneration: 1, ", 1)
		return fmt.Sprintf("%s, metadata: {generation: %d}", text, generation)
	}
	starting := atGeneration(1, deployment(0, rolling))
	failed := deployment(0, overdue)
	scaled := strings.Replace(deployment(4, rolling), "replicas: 4", "replicas: 3", 1)
	checkWaits(t, untilReady(), map[string]waitCase{
		"the reason stays": {starting, atGeneration(2, deployment(0, rolling)), time.Minute, "Available: 0/4"},
		"it is ready":      {starting, atGeneration(2, deployment(4, rolling)), 10 * time.Second, ""},
		"an old failure":   {atGeneration(1, failed), atGeneration(2, failed), time.Minute, "an earlier failure"},
		"the spec changed": {starting, atGeneration(2, scaled), time.Minute, "has not seen generation 2"},
	})
}
