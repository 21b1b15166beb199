package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const appPath = "  .spec.template.spec.containers[?(@.name=='app')]"

// withSelector returns the Deployment "web" with another selector, which is immutable.
func withSelector(app string) string {
	return strings.ReplaceAll(acctest.Deployment("web", 0, image), "{app: web}", "{app: "+app+"}")
}

func TestPlanShowsEachChangedField(t *testing.T) {
	r := enginetest.New(t)
	r.ShowValues = true
	same := acctest.ConfigMap("same", "a")
	r.Apply(same, acctest.ConfigMap("old", "a"), acctest.Secret("s", "one"),
		acctest.Deployment("web", 0, "image: a, args: [x], resources: {limits: {cpu: 0.5}}"))

	r.Apply(same, acctest.ConfigMap("new", "a"), acctest.Secret("s", "two"),
		acctest.Deployment("web", 0, "image: b, env: [{name: A, value: b}], resources: {limits: {cpu: 500m}}")).Plans(
		"create ConfigMap/$NS/new",
		"delete ConfigMap/$NS/old",
		"update Deployment.apps/$NS/web",
		appPath+".args[0]: x -> (none)",
		appPath+".env[?(@.name=='A')].value: (none) -> b",
		appPath+".image: a -> b",
		"update Secret/$NS/s",
		"  .data.key: (hidden) -> (hidden)",
	)
}

func TestPlanHidesWhatAnEarlierVersionApplied(t *testing.T) {
	r := enginetest.New(t)
	r.ShowValues = true
	r.Apply(acctest.ConfigMap("c", "hunter2"))
	for id, record := range r.Inventory.Records {
		record.Manifest = nil
		r.Inventory.Records[id] = record
	}
	r.Apply(acctest.ConfigMap("c", "moved")).Plans("update ConfigMap/$NS/c", "  .data.key: (hidden) -> moved")
}

func TestPlanShowsTheRepairOfDrift(t *testing.T) {
	r := enginetest.New(t)
	r.ShowValues = true
	r.Ignore = ignore(".data.ignored")
	documents := []string{acctest.ConfigMap("gone", "a"), acctest.ConfigMap("edited", "a"), acctest.Secret("s", "a")}
	r.Apply(documents...)
	r.Delete("ConfigMap/gone")
	r.Edit("ConfigMap/edited", "{data: {key: b, ignored: c, added: d}}")
	r.Edit("Secret/s", "{stringData: {key: hunter2}}")
	r.Apply(documents...).Plans(
		"create ConfigMap/$NS/gone",
		"update ConfigMap/$NS/edited",
		"  .data.key: b -> a",
		"update Secret/$NS/s",
		"  .data.key: (hidden) -> (hidden)",
	)

	r.Edit("ConfigMap/edited", "{data: {key: b}}")
	documents[1] = acctest.ConfigMap("edited", "b")
	r.Apply(documents...).Plans("update ConfigMap/$NS/edited") // The manifest has caught up with the edit.
}

func TestPlanNamesTheFieldThatForcesARecreation(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(withSelector("a"))
	r.FailOnImmutable = true
	r.TryPlan(withSelector("b")).FailedWith(`on_immutable is "fail"`, "Deployment.apps/$NS/web", ".spec.selector")
	r.TryApplyDeclaration(r.Declare(withSelector("b"))).FailedWith(`on_immutable is "fail"`, ".spec.selector")

	r.FailOnImmutable = false
	r.Apply(withSelector("b")).Plans(
		"recreate Deployment.apps/$NS/web",
		"  .spec.selector.matchLabels.app: (hidden) -> (hidden) (forces recreation)",
		"  .spec.template.metadata.labels.app: (hidden) -> (hidden)",
	)
}

func TestPinningAnAssignedValueIsNoRecreation(t *testing.T) {
	r := enginetest.New(t)
	r.FailOnImmutable = true
	service := func(fields string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}], " + fields + "}}"
	}
	r.Apply(service(""))
	r.Apply(service("clusterIP: " + r.Field("Service/s", ".spec.clusterIP"))).Plans()
	r.Apply(service("")).Plans("update Service/$NS/s", "  .spec.clusterIP: (hidden) -> (none)")
}

func TestApplyRecreatesNothingThatThePlanDidNotList(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.ConfigMap("c", "a"), withSelector("a"))
	next := []string{acctest.ConfigMap("c", "b"), withSelector("a")}
	plan := r.TryPlan(next...).Plans("update ConfigMap/$NS/c", "  .data.key: (hidden) -> (hidden)")

	r.Delete(web)
	labelled := "metadata: {name: web, labels: {" + ownership.Label + ": " + r.Inventory.Owner + "}}"
	r.Create(strings.Replace(withSelector("b"), "metadata: {name: web}", labelled, 1))
	uid := r.UID(web)
	r.TryApplyPlanned(plan, next...).FailedWith("recreate Deployment.apps/$NS/web", ".spec.selector", "a new plan")
	requireIntact(t, r, web, uid)
	require.Equal(t, "a", r.Field("ConfigMap/c", ".data.key"), "it stops before any write")

	require.Contains(t, r.Apply(next...).Changes.Keys(), r.Expand("recreate Deployment.apps/$NS/web"))
	require.Equal(t, "a", r.Field(web, ".spec.selector.matchLabels.app"))
}

func TestApplyDeletesNothingThatThePlanDidNotList(t *testing.T) {
	r := enginetest.New(t)
	kept := acctest.ConfigMap("kept", "a")
	r.Apply(kept, acctest.ConfigMap("dropped", "a"))
	r.Delete("ConfigMap/dropped")
	plan := r.TryPlan(kept).Plans()

	r.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped, labels: {" +
		ownership.Label + ": " + r.Inventory.Owner + "}}}")
	r.TryApplyPlanned(plan, kept).FailedWith("delete ConfigMap/$NS/dropped", "a new plan")
	require.NotNil(t, r.Get("ConfigMap/dropped"))
	r.Apply(kept).Plans("delete ConfigMap/$NS/dropped")
}

func TestPlanOfAnImportComparesWithTheLiveObject(t *testing.T) {
	r := enginetest.New(t)
	r.ShowValues = true
	deployment := func(replicas int, name string) string {
		return acctest.Deployment("web", replicas, "image: a, stdin: false, resources: {limits: {memory: 1024Mi}}, "+
			"env: [{name: DB, value: "+name+"}]")
	}
	r.Create(deployment(0, "prod-db"))
	r.Save(r.Engine().Import(r.Get(web)))
	r.TryPlan(deployment(0, "prod-db")).Plans()
	r.TryPlan(deployment(2, "staging-db")).Plans(
		"update Deployment.apps/$NS/web",
		"  .spec.replicas: (hidden) -> 2",
		appPath+".env[?(@.name=='DB')].value: (hidden) -> staging-db",
	)
}

func TestPlanOfAnImportShowsWhatAnAtomicListLoses(t *testing.T) {
	role := func(verbs string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, " +
			"rules: [{apiGroups: [''], resources: [pods], verbs: [" + verbs + "]}]}"
	}
	r := enginetest.New(t)
	r.ShowValues = true
	r.Create(role("get, list"))
	r.Save(r.Engine().Import(r.Get("Role/reader")))
	r.TryPlan(role("get, list")).Plans()
	r.Apply(role("get")).Plans(
		"update Role.rbac.authorization.k8s.io/$NS/reader",
		"  .rules[0].verbs[1]: (hidden) -> (none)",
	)
	require.JSONEq(t, `["get"]`, r.Field("Role/reader", ".rules[0].verbs"))
}

func TestPlanOfAnImportLeavesOutTheDefaultsInAnAtomicList(t *testing.T) {
	r := enginetest.New(t)
	statefulSet := acctest.StatefulSet("db", 0, acctest.VolumeClaimTemplate("data", "none", "1Gi"))
	r.Create(statefulSet)
	r.Save(r.Engine().Import(r.Get("StatefulSet/db")))
	r.TryPlan(statefulSet).Plans()
}

func TestLoadBalancerClassComesAndGoesWithTheType(t *testing.T) {
	service := func(fields string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], " + fields + "}}"
	}
	r := enginetest.New(t)
	r.Wait = false
	r.FailOnImmutable = true
	r.Apply(service("type: ClusterIP"))
	r.Apply(service("type: LoadBalancer, loadBalancerClass: example.com/a"))
	r.TryPlan(service("type: LoadBalancer, loadBalancerClass: example.com/b")).FailedWith(".spec.loadBalancerClass")
	r.Apply(service("type: ClusterIP"))
}

func TestPlanSaysWhatBecomesOfAStatefulSetsPods(t *testing.T) {
	data := acctest.VolumeClaimTemplate("data", "none", "1Gi")
	logs := acctest.VolumeClaimTemplate("logs", "none", "1Gi")
	larger := acctest.VolumeClaimTemplate("data", "none", "2Gi")
	r := enginetest.New(t)
	r.Apply(acctest.StatefulSet("db", 0, data))
	for note, templates := range map[string][]string{
		"its pods and PVCs stay":                                 {larger},
		"its PVCs stay, and its pods are replaced one at a time": {data, logs},
	} {
		require.Contains(t, r.TryPlan(acctest.StatefulSet("db", 0, templates...)).Changes.String(), note)
	}
}

func TestScaleDownThatDeletesPVCsNeedsAllowDataLoss(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	withPolicy := func(whenScaled string) string {
		return acctest.StatefulSet("db", 1, acctest.VolumeClaimTemplate("data", "none", "1Gi")) +
			"\n  persistentVolumeClaimRetentionPolicy: {whenScaled: " + whenScaled + "}"
	}
	r.Apply(withPolicy("Delete"))
	r.Edit("StatefulSet/db", "{spec: {replicas: 2}}")
	const refusal = "would delete PersistentVolumeClaim/$NS/data-db-1"
	r.TryPlan(withPolicy("Delete")).FailedWith(refusal, "allow_data_loss")
	r.TryApplyDeclaration(r.Declare(withPolicy("Delete"))).FailedWith(refusal)
	r.Apply(withPolicy("Retain"))
	require.Equal(t, "1", r.Field("StatefulSet/db", ".spec.replicas"))
}

func TestValueOfTheWrongTypeFailsThePlan(t *testing.T) {
	r := enginetest.New(t)
	wrong := strings.Replace(acctest.Deployment("web", 0, image), "replicas: 0", "replicas: two", 1)
	r.TryPlan(wrong).FailedWith("Deployment.apps/$NS/web", ".spec.replicas")
}

func TestRenamedStatefulSetNeedsAllowDataLoss(t *testing.T) {
	r := enginetest.New(t)
	named := func(name string) string {
		return acctest.StatefulSet(name, 0, acctest.VolumeClaimTemplate("data", "none", "1Gi"))
	}
	r.Apply(named("db"))
	r.TryPlan(named("database")).FailedWith("StatefulSet.apps/$NS/database would start on empty", "allow_data_loss")
	r.AllowDataLoss = true
	r.Apply(named("database"))
}

func TestDriftNamesTheResourceThatCausedIt(t *testing.T) {
	owner := enginetest.New(t)
	owner.Apply(acctest.ConfigMap("c", "a"))
	patcher := owner.Another()
	patcher.IfExists = ownership.IfExistsPatch
	patcher.Apply(acctest.ConfigMap("c", "b"))
	owner.Apply(acctest.ConfigMap("c", "a")).
		Has(".data.key was changed by the Kubewright resource with id " + patcher.Inventory.Owner)
	patcher.Refresh().Has(".data.key was changed by the Kubewright resource with id " + owner.Inventory.Owner)
}
