package readiness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// conditions returns a status field from entries such as "Accepted=True".
func conditions(entries ...string) string {
	for i, entry := range entries {
		conditionType, status, _ := strings.Cut(entry, "=")
		entries[i] = "{type: " + conditionType + ", status: " + status + "}"
	}
	return "conditions: [" + strings.Join(entries, ", ") + "]"
}

func TestOperatorRules(t *testing.T) {
	const (
		outdated = ", observedGeneration: 1"
		conflict = "'the object has been modified; please apply your changes'"
	)
	status := func(fields string) string { return "status: {" + fields + "}" }
	programmed := conditions("Accepted=True", "Programmed=True")
	listener := func(entries ...string) string {
		return status(programmed + ", listeners: [{name: https, " + conditions(entries...) + "}]")
	}
	parent := func(name string, entries ...string) string {
		return "{parentRef: {name: " + name + "}, " + conditions(entries...) + "}"
	}
	parents := func(entries ...string) string {
		return "spec: {parentRefs: [{name: a}, {name: b}]}, " + status("parents: ["+strings.Join(entries, ", ")+"]")
	}
	routes := map[string]Result{
		"spec: {}": Done,
		parents(parent("a", "Accepted=True", "ResolvedRefs=True")):                    Done,
		parents(parent("a", "Accepted=True"), parent("former", "Accepted=False")):     Done,
		parents(parent("a", "Accepted=False"+outdated), parent("a", "Accepted=True")): Done,

		parents():            {Pending, "no parent has accepted it"},
		parents(parent("a")): {Pending, "no parent has accepted it"},
		parents(parent("a", "Accepted=True"+outdated)):                       {Pending, "no parent has accepted it"},
		parents(parent("a", "Accepted=True", "ResolvedRefs=False")):          {Pending, "ResolvedRefs is False"},
		parents(parent("a", "Accepted=True"), parent("b", "Accepted=False")): {Pending, "/b: condition Accepted"},
	}
	monitoring := map[string]Result{
		"spec: {paused: true}":                                   Done,
		status(conditions("Available=True", "Reconciled=True")):  Done,
		status(conditions("Available=True", "Reconciled=False")): {Pending, "Reconciled is False"},
		status(conditions("Available=Degraded")):                 {Pending, "Available is Degraded"},
		status(conditions("Available=True" + outdated)):          {Pending, "not seen generation 2"},
	}
	rabbitUp := conditions("ClusterAvailable=True", "AllReplicasReady=True")
	cases := map[string]map[string]Result{
		"Gateway.gateway.networking.k8s.io": {
			status(programmed): Done,
			listener("Programmed=True", "Conflicted=False"):                 Done,
			listener("Accepted=True", "ResolvedRefs=False"):                 {Pending, "listener https: condition Res"},
			status(conditions("Accepted=False", "Programmed=True")):         {Pending, "Accepted is False"},
			status(conditions("Accepted=True", "Programmed=Unknown")):       {Pending, "Programmed is Unknown"},
			status(conditions("Accepted=True", "Programmed=True"+outdated)): {Pending, "not seen generation 2"},
		},
		"GatewayClass.gateway.networking.k8s.io": {
			status(conditions("Accepted=True")):    Done,
			status(conditions("Accepted=Unknown")): {Pending, "Accepted is Unknown"},
		},
		"GRPCRoute.gateway.networking.k8s.io": routes,
		"HTTPRoute.gateway.networking.k8s.io": routes,
		"TCPRoute.gateway.networking.k8s.io":  routes,
		"TLSRoute.gateway.networking.k8s.io":  routes,
		"UDPRoute.gateway.networking.k8s.io":  routes,

		"Alertmanager.monitoring.coreos.com":    monitoring,
		"Prometheus.monitoring.coreos.com":      monitoring,
		"PrometheusAgent.monitoring.coreos.com": monitoring,
		"ThanosRuler.monitoring.coreos.com":     monitoring,

		"Rollout.argoproj.io": {
			status(`phase: Healthy, observedGeneration: "2"`):  Done,
			status(`phase: Paused`):                            Done,
			status(`phase: Progressing, message: 1 of 2`):      {Pending, "its phase is Progressing: 1 of 2"},
			status(`phase: Degraded, message: aborted`):        {Failed, "its phase is Degraded: aborted"},
			status(`phase: Degraded, observedGeneration: "1"`): {Pending, "not seen generation 2"},

			`spec: {workloadRef: {}}, status: {phase: Healthy, workloadObservedGeneration: "1"}`: {Pending, "workload"},
		},
		"SealedSecret.bitnami.com": {
			status(conditions("Synced=True")):            Done,
			status(conditions("Synced=False")):           {Pending, "Synced is False"},
			status(conditions("Synced=True") + outdated): {Pending, "not seen generation 2"},
		},
		"RabbitmqCluster.rabbitmq.com": {
			status(rabbitUp):            Done,
			status(rabbitUp + outdated): {Pending, "not seen generation 2"},
			status(conditions("ClusterAvailable=True", "AllReplicasReady=False")): {Pending, "AllReplicasReady"},
			status(conditions("ReconcileSuccess=False") + outdated):               {Failed, "ReconcileSuccess"},
			status(conditions("ReconcileSuccess=False, message: " + conflict)):    {Pending, "has been modified"},
		},
		elasticsearchKind: {
			status("phase: Ready, health: green"):            Done,
			status("phase: Ready, health: green" + outdated): {Pending, "not seen generation 2"},
			status("phase: Ready, health: red"):              {Pending, "its health is red"},
			status("phase: MigratingData, health: green"):    {Pending, "its phase is MigratingData"},
			status("phase: Invalid"):                         {Failed, "its phase is Invalid"},
		},
		cephClusterKind: {
			status("state: Created, ceph: {health: HEALTH_OK}"):            Done,
			status("state: Connected, ceph: {health: HEALTH_OK}"):          Done,
			status("state: Created, ceph: {health: HEALTH_OK}" + outdated): {Pending, "not seen generation 2"},
			status("state: Created, ceph: {health: HEALTH_ERR}"):           {Pending, "its health is HEALTH_ERR"},
			status("state: Error, message: no mons"):                       {Pending, "its state is Error: no mons"},
		},
		"VolumeSnapshot.snapshot.storage.k8s.io": {
			status("readyToUse: true"):                   Done,
			status("readyToUse: false"):                  {Pending, "not ready to use"},
			status("error: {message: no class}"):         {Failed, "no class"},
			status("error: {message: " + conflict + "}"): {Pending, "has been modified"},
		},
	}
	assert.Len(t, cases, len(operatorRules))
	for name := range operatorRules {
		assert.NotEmpty(t, cases[name], name)
		for fields, want := range cases[name] {
			got := Evaluate(parseObject(t, kindNamed(name), fields))
			assert.Equal(t, want.State, got.State, "%s: %s", name, fields)
			assert.Contains(t, got.Reason, want.Reason, "%s: %s", name, fields)
		}
		withoutStatus := parseObject(t, kindNamed(name), "spec: {parentRefs: [{name: a}]}")
		assert.Equal(t, Pending, Evaluate(withoutStatus).State, name)
	}
}

// kindNamed converts Kind.group to the form that parseObject takes.
func kindNamed(name string) string {
	kind, group, _ := strings.Cut(name, ".")
	return group + "/v1 " + kind
}

func TestRecoverableFailure(t *testing.T) {
	overdue := conditions("Progressing=False, reason: ProgressDeadlineExceeded")
	for _, test := range []struct{ kind, status, want string }{
		{"Deployment.apps", overdue, "condition Progressing is False (ProgressDeadlineExceeded)"},
		{"Deployment.apps", conditions("Progressing=True"), ""},
		{"Thing.a.test", conditions("Stalled=True, message: stuck"), "stuck"},
		{"Rollout.argoproj.io", "phase: Degraded", "its phase is Degraded"},
		{"Rollout.argoproj.io", "phase: Degraded, observedGeneration: '1'", "its phase is Degraded"},
		{"Thing.a.test", "observedGeneration: 1, " + conditions("Stalled=True, message: stuck"), "stuck"},
		{"Job.batch", conditions("Failed=True"), ""},
		{"DataVolume.cdi.kubevirt.io", "phase: Failed", ""},
	} {
		assert.Equal(t, test.want, RecoverableFailure(withStatus(t, kindNamed(test.kind), "{"+test.status+"}")), test)
	}
}

func TestExceptEarlierFailure(t *testing.T) {
	failed := func(message string) *unstructured.Unstructured {
		return withStatus(t, kindNamed("Thing.a.test"), "{"+conditions("Stalled=True, message: "+message)+"}")
	}
	rule := Rule(Evaluate)
	assert.Equal(t, StillFailing("a"), rule.ExceptEarlierFailure(failed("a"))(failed("a")))
	assert.Equal(t, Result{Failed, "b"}, rule.ExceptEarlierFailure(failed("a"))(failed("b")))
	assert.Equal(t, Result{Failed, "b"}, rule.ExceptEarlierFailure(nil)(failed("b")))
}
