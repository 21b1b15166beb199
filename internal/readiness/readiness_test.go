package readiness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// parseObject returns an object at generation 2. The kind has the form "apiVersion Kind".
func parseObject(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	text := "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {generation: 2}, " + fields + "}"
	var u unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(text), &u.Object))
	return &u
}

func TestDefaultRule(t *testing.T) {
	const (
		crdKind = "apiextensions.k8s.io/v1 CustomResourceDefinition"
		ingress = "apps.openyurt.io/v1alpha1 YurtIngress"

		rolledOut = `replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [
		  {type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`
		overdue    = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
		poolAReady = "status: {readyNum: 1, conditions: {ingressreadypools: [{name: a}]}}"
	)
	for _, test := range []struct {
		kind, fields string
		want         State
	}{
		{"apps/v1 Deployment", "spec: {replicas: 1}, status: {observedGeneration: 2, " + rolledOut + "}", Ready},
		{"apps/v1 Deployment", "spec: {replicas: 1}, status: {observedGeneration: 1, " + rolledOut + "}", Pending},
		{"apps/v1 Deployment", "spec: {replicas: 1}", Pending},
		{"apps/v1 Deployment", "spec: {replicas: 0}", Ready},
		{"apps/v1 Deployment", "spec: {replicas: 0}, status: {observedGeneration: 2, " + rolledOut + "}", Pending},
		{"apps/v1 Deployment", "spec: {replicas: 1}, status: {observedGeneration: 2, " + overdue + "}", Failed},
		{"apps/v1 Deployment", "spec: {replicas: 1}, status: {observedGeneration: 1, " + overdue + "}", Pending},
		{
			"apps/v1 StatefulSet",
			"spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 1}",
			Pending,
		},
		{"apps/v1 DaemonSet", "status: {}", Pending},
		{"batch/v1 Job", "status: {active: 1, startTime: now}", Pending},
		{"batch/v1 Job", `status: {conditions: [{type: Complete, status: "True"}]}`, Ready},
		{"batch/v1 Job", `status: {conditions: [{type: Failed, status: "True"}]}`, Failed},
		{
			"v1 Pod",
			"status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}",
			Pending,
		},
		{"v1 Pod", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, Ready},
		{"v1 Pod", "status: {phase: Failed}", Failed},
		{"v1 Service", "spec: {type: NodePort}", Ready},
		{"v1 Service", "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}", Pending},
		{"v1 Service", "spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a}]}}", Ready},
		{"v1 PersistentVolumeClaim", "status: {phase: Lost}", Failed},
		{"cdi.kubevirt.io/v1beta1 DataVolume", "status: {phase: WaitForFirstConsumer}", Ready},
		{"cdi.kubevirt.io/v1beta1 DataVolume", "status: {phase: ImportInProgress}", Pending},
		{crdKind, `status: {conditions: [{type: Established, status: "True"}]}`, Ready},
		{crdKind, `status: {conditions: [{type: NamesAccepted, status: "False"}]}`, Failed},
		{ingress, "spec: {pools: [{name: a}]}", Pending},
		{ingress, "spec: {pools: [{name: a}]}, " + poolAReady, Ready},
		{ingress, "spec: {pools: [{name: b}]}, " + poolAReady, Pending},
		{
			ingress,
			`spec: {pools: [{name: a}], ingress_controller_image: new},
			 status: {readyNum: 1, ingress_controller_image: old, conditions: {ingressreadypools: [{name: a}]}}`,
			Pending,
		},
		{"policy/v1 PodDisruptionBudget", "status: {observedGeneration: 1}", Ready},
		{customKind, "spec: {}", Ready},
		{customKind, "status: unconventional", Ready},
		{customKind, "status: {observedGeneration: 1}", Pending},
		{customKind, `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, Pending},
		{customKind, `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, Ready},
		{customKind, `status: {conditions: [{type: Stalled, status: "True", message: stuck}]}`, Failed},
	} {
		result := Evaluate(parseObject(t, test.kind, test.fields))
		require.Equal(t, test.want, result.State, test)
		require.Equal(t, test.want == Ready, result.Reason == "", test)
	}
}

func TestCompletedWaitsForAPodToSucceed(t *testing.T) {
	running := parseObject(t, "v1 Pod", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	require.Equal(t, Waiting("its phase is Running"), Completed(running))
	require.Equal(t, Done, Completed(parseObject(t, "v1 Pod", "status: {phase: Succeeded}")))
}

func TestCondition(t *testing.T) {
	for conditions, want := range map[string]Result{
		`{type: synced, status: "true"}`:                                  Done,
		`{type: Synced, status: "False"}, {type: Synced, status: "True"}`: Done,

		``:                                      Waiting("it has no condition Synced yet"),
		`{type: A}, {type: B}`:                  Waiting("it has no condition Synced yet, only A, B"),
		`{type: Synced, reason: R, message: m}`: Waiting("condition Synced is Unknown (R): m"),
	} {
		u := withStatus(t, customKind, "{conditions: ["+conditions+"]}")
		require.Equal(t, want, Condition("Synced", "True")(u), conditions)
	}
}

func TestField(t *testing.T) {
	u := parseObject(t, customKind, "spec: {password: hunter2}, status: {phase: Up}")
	for _, test := range []struct {
		path  string
		value *string
		want  Result
	}{
		{".status.phase", nil, Done},
		{".status.phase", new("Up"), Done},
		{".status.phase", new("Down"), Waiting(".status.phase is Up, which is not the expected value")},
		{".status.address", nil, Waiting(".status.address has no value yet")},
		{".status.Phase", nil, Waiting("it has no .status.Phase: did you mean .status.phase?")},
		{".spec.password", new("other"), Waiting(".spec.password does not have the expected value")},
	} {
		require.Equal(t, test.want, Field(object.MustParsePath(test.path), test.value)(u), test.path)
	}
}
