package readiness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestOf(t *testing.T) {
	const rolledOut = `replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1,
	  conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`
	const overdue = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
	const ingress = "apps.openyurt.io/v1alpha1 YurtIngress"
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
		{"apps/v1 StatefulSet", "spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 1}", Pending},
		{"apps/v1 DaemonSet", "status: {}", Pending},
		{"batch/v1 Job", "status: {active: 1, startTime: now}", Pending},
		{"batch/v1 Job", `status: {conditions: [{type: Complete, status: "True"}]}`, Ready},
		{"batch/v1 Job", `status: {conditions: [{type: Failed, status: "True"}]}`, Failed},
		{"v1 Pod", "status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}", Pending},
		{"v1 Pod", "status: {phase: Failed}", Failed},
		{"v1 Service", "spec: {type: NodePort}", Ready},
		{"v1 Service", "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}", Pending},
		{"v1 Service", "spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a}]}}", Ready},
		{"v1 PersistentVolumeClaim", "status: {phase: Lost}", Failed},
		{"cdi.kubevirt.io/v1beta1 DataVolume", "status: {phase: WaitForFirstConsumer}", Ready},
		{"cdi.kubevirt.io/v1beta1 DataVolume", "status: {phase: ImportInProgress}", Pending},
		{"apiextensions.k8s.io/v1 CustomResourceDefinition", `status: {conditions: [{type: NamesAccepted, status: "False"}]}`, Failed},
		{ingress, "spec: {pools: [{name: a}]}", Pending},
		{ingress, "spec: {pools: [{name: a}]}, status: {readyNum: 1, conditions: {ingressreadypools: [{name: a}]}}", Ready},
		{ingress, "spec: {pools: [{name: b}]}, status: {readyNum: 1, conditions: {ingressreadypools: [{name: a}]}}", Pending},
		{ingress, "spec: {pools: [{name: a}], ingress_controller_image: new}, status: {readyNum: 1, ingress_controller_image: old}", Pending},
		{"a.test/v1 Thing", "spec: {}", Ready},
		{"a.test/v1 Thing", "status: unconventional", Ready},
		{"a.test/v1 Thing", "status: {observedGeneration: 1}", Pending},
		{"a.test/v1 Thing", `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, Pending},
		{"a.test/v1 Thing", `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, Ready},
		{"a.test/v1 Thing", `status: {conditions: [{type: Stalled, status: "True", message: stuck}]}`, Failed},
	} {
		version, kind, _ := strings.Cut(test.kind, " ")
		text := "{apiVersion: " + version + ", kind: " + kind + ", metadata: {generation: 2}, " + test.fields + "}"
		var u unstructured.Unstructured
		require.NoError(t, yaml.Unmarshal([]byte(text), &u.Object))
		verdict := Of(&u)
		require.Equal(t, test.want, verdict.State, text)
		require.Equal(t, test.want == Ready, verdict.Reason == "", text)
	}
}
