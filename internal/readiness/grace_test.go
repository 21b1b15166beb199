package readiness

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// sample is a kind and the fields of an object.
type sample struct{ kind, fields string }

func TestGrace(t *testing.T) {
	deployment := func(replicas int, strategy, status string) sample {
		const format = "spec: {replicas: %d, strategy: {%s}}, status: {observedGeneration: 2, %s}"
		return sample{"Deployment.apps", fmt.Sprintf(format, replicas, strategy, status)}
	}
	daemonSet := func(desired int, strategy, status string) sample {
		const format = "spec: {updateStrategy: {%s}}, status: {observedGeneration: 2, desiredNumberScheduled: %d, %s}"
		return sample{daemonSetKind, fmt.Sprintf(format, strategy, desired, status)}
	}
	statefulSet := func(status string) sample {
		return sample{"StatefulSet.apps", "spec: {replicas: 2}, status: {observedGeneration: 2, " + status + "}"}
	}
	minReady := func(seconds int) sample {
		const format = "spec: {replicas: 1, minReadySeconds: %d}, " +
			"status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1}"
		return sample{"Deployment.apps", fmt.Sprintf(format, seconds)}
	}
	pods := func(all, updated, ready int) string {
		return fmt.Sprintf("replicas: %d, updatedReplicas: %d, readyReplicas: %d", all, updated, ready)
	}
	const (
		quarter = "rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}"
		noSurge = "rollingUpdate: {maxUnavailable: 25%, maxSurge: 0}"
		one     = "rollingUpdate: {maxUnavailable: 1}"
		overdue = ", conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
	)
	for name, test := range map[string]struct {
		object sample
		want   time.Duration
	}{
		"a short minReadySeconds":   {minReady(35), servingGrace + 35*time.Second},
		"a long minReadySeconds":    {minReady(3600), servingGrace + time.Minute},
		"one of four is missing":    {deployment(4, quarter, pods(4, 4, 3)), servingGrace},
		"and the deadline passed":   {deployment(4, quarter, pods(4, 4, 3)+overdue), servingGrace},
		"two of four are missing":   {deployment(4, quarter, pods(4, 4, 2)), 0},
		"a percentage rounds down":  {deployment(3, quarter, pods(3, 3, 2)), 0},
		"no surge allows one":       {deployment(3, noSurge, pods(3, 3, 2)), servingGrace},
		"only old pods are ready":   {deployment(4, quarter, pods(5, 2, 3)), 0},
		"Recreate allows none":      {deployment(4, "type: Recreate", pods(4, 4, 3)), 0},
		"minReadySeconds":           {deployment(1, quarter, pods(1, 1, 1)), servingGrace},
		"the only pod is starting":  {deployment(1, one, pods(1, 1, 0)), startingGrace},
		"the only pod is overdue":   {deployment(1, one, pods(1, 1, 0)+overdue), 0},
		"the spec was not observed": {sample{"Deployment.apps", "status: {" + pods(1, 1, 1) + "}"}, 0},

		"one node is down":       {daemonSet(3, one, "updatedNumberScheduled: 3, numberReady: 2"), servingGrace},
		"two nodes are down":     {daemonSet(3, one, "updatedNumberScheduled: 3, numberReady: 1"), 0},
		"a percentage rounds up": {daemonSet(3, quarter, "updatedNumberScheduled: 3, numberReady: 2"), servingGrace},
		"a node is not updated":  {daemonSet(3, one, "updatedNumberScheduled: 2, numberReady: 3"), 0},
		"a single node":          {daemonSet(1, one, "updatedNumberScheduled: 1"), startingGrace},
		"OnDelete":               {daemonSet(3, "type: OnDelete", "numberReady: 1"), servingGrace},

		"a surplus pod is stuck": {statefulSet(pods(3, 2, 2)), servingGrace},
		"an ordinal is missing":  {statefulSet(pods(2, 2, 1)), 0},
		"an ordinal is old":      {statefulSet(pods(2, 1, 2)), 0},
		"a ReplicaSet is over its quota": {
			sample{"ReplicaSet.apps", "spec: {replicas: 2}, status: {observedGeneration: 2, " + pods(1, 1, 1) + "}"},
			servingGrace,
		},

		"yellow":      {sample{elasticsearchKind, "status: {phase: Ready, health: yellow}"}, servingGrace},
		"red":         {sample{elasticsearchKind, "status: {phase: Ready, health: red}"}, 0},
		"HEALTH_WARN": {sample{cephClusterKind, "status: {state: Created, ceph: {health: HEALTH_WARN}}"}, servingGrace},
		"HEALTH_ERR":  {sample{cephClusterKind, "status: {state: Created, ceph: {health: HEALTH_ERR}}"}, 0},
		"a Job":       {sample{"Job.batch", "status: {active: 1}"}, 0},
	} {
		u := parseObject(t, kindNamed(test.object.kind), test.object.fields)
		assert.NotEqual(t, Ready, Evaluate(u).State, name)
		assert.Equal(t, test.want, Grace(u), name)
	}
}

func TestReadyAtOnceAsInHelm(t *testing.T) {
	for _, test := range []sample{
		{"apps/v1 Deployment", "spec: {replicas: 1, paused: true}"},
		{"apps/v1 StatefulSet", "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2}"},
		{"apps/v1 StatefulSet", `spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}},
			status: {observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 1, updateRevision: b}`},
		{"apps/v1 DaemonSet", `spec: {updateStrategy: {type: OnDelete}},
			status: {observedGeneration: 2, desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 0}`},
		{"v1 Service", "spec: {type: ExternalName}"},
		{"v1 Service", "spec: {type: LoadBalancer, externalIPs: [192.0.2.1]}"},
	} {
		assert.Equal(t, Done, Evaluate(parseObject(t, test.kind, test.fields)), test)
	}
}
