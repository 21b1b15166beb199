package readiness

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPodNotReadyReason(t *testing.T) {
	for want, status := range map[string]string{
		"Pending":                `{}`,
		"Evicted: low on memory": `{phase: Failed, reason: Evicted, message: low on memory}`,
		"Unschedulable: no nodes": `{conditions: [
			{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes}]}`,
		"container web: running, but not ready": `{
			initContainerStatuses: [{name: init, state: {terminated: {exitCode: 0}}}],
			containerStatuses: [{name: web, state: {running: {}}}, {name: sidecar, ready: true}]}`,
		"container web: Error, exit code 2": `{containerStatuses: [
			{name: web, state: {terminated: {reason: Error, exitCode: 2, message: hunter2}}}]}`,
		"container web: CrashLoopBackOff (last run: OOMKilled, exit code 137)": `{containerStatuses: [{
			name: web,
			state: {waiting: {reason: CrashLoopBackOff}},
			lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}`,
	} {
		assert.Equal(t, want, PodNotReadyReason(withStatus(t, "v1 Pod", status)))
	}
}

func TestHasInvalidImage(t *testing.T) {
	const usesBadImage = "spec: {template: {spec: {containers: [{image: BAD}]}}}"
	for name, test := range map[string]struct {
		reason   string
		workload string
		want     bool
	}{
		"invalid name":           {"InvalidImageName", usesBadImage, true},
		"invalid name in a pod":  {"InvalidImageName", "spec: {initContainers: [{image: BAD}]}", true},
		"workload is fixed":      {"InvalidImageName", "spec: {template: {spec: {containers: [{image: a}]}}}", false},
		"pull may succeed later": {"ImagePullBackOff", usesBadImage, false},
	} {
		status := "{containerStatuses: [{image: BAD, state: {waiting: {reason: " + test.reason + "}}}]}"
		pod := withStatus(t, "v1 Pod", status)
		assert.Equal(t, test.want, HasInvalidImage(pod, parseObject(t, customKind, test.workload)), name)
	}
}
