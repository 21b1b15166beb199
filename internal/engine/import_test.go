package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// importAsBlueprint replaces the resource's state with an import of one object. It returns the manifest that a
// generated configuration would declare.
func importAsBlueprint(t *testing.T, r *enginetest.Resource, name string) string {
	t.Helper()
	e := r.Engine()
	live, err := e.Find(t.Context(), r.Ref(name).ID())
	require.NoError(t, err)
	generated, err := json.Marshal(ssa.Extract(live).Object)
	require.NoError(t, err)

	declaration := r.Declare(string(generated))
	declaration.OwnImported = true
	plan, err := engine.NewPlan(declaration, e.Import(live))
	require.NoError(t, err)
	inv, mismatches, err := e.MatchImported(t.Context(), plan)
	require.NoError(t, err)
	require.Empty(t, mismatches)
	r.Save(inv)
	return string(generated)
}

func TestApplyAfterAnImportOwnsOnlyTheDeclaredFields(t *testing.T) {
	r := enginetest.New(t)
	r.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: a, dropped: b, theirs: c}}`)
	uid := r.UID("ConfigMap/c")
	proxy := r.ThroughProxy()
	importAsBlueprint(t, r, "ConfigMap/c")
	r.TryApply(acctest.ConfigMap("c, namespace: default", "a")).
		FailedWith("ConfigMap/$NS/c was imported or moved, but the configuration declares only ConfigMap/default/c")
	require.Empty(t, proxy.Writes())

	r.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: a, dropped: b}}`)
	require.Equal(t, uid, r.UID("ConfigMap/c"))
	r.Apply(acctest.ConfigMap("c", "a"))
	require.JSONEq(t, `{"key": "a", "theirs": "c"}`, r.Field("ConfigMap/c", ".data"))
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/c"))
}

func TestImportOfOneObjectRecoversAllObjectsOfLostState(t *testing.T) {
	r := enginetest.New(t)
	both := []string{acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1")}
	r.Apply(both[0])
	r.Apply(both...)
	importAsBlueprint(t, r, "ConfigMap/a")
	r.Apply(both...).Has("will be taken over", "ConfigMap/$NS/b has the id")
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/b"))
}

func TestImportedObjectHasDriftBeforeItsFirstWrite(t *testing.T) {
	r := enginetest.New(t)
	r.OwnImported = true
	r.Create(acctest.Deployment("web", 0, image+`, resources: {limits: {cpu: 0.5}}`))
	r.Edit(web, "{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: once}}}}}")
	r.AwaitField(web, ".status.observedGeneration", "2")
	replicaSets := len(r.List("ReplicaSet", ""))
	generated := importAsBlueprint(t, r, web)

	r.Edit(web, "{metadata: {labels: {theirs: a}}}")
	r.PlanIsEmpty(generated)
	r.Edit(web, "{spec: {revisionHistoryLimit: 1}}")
	r.Apply(generated).Has(".spec.revisionHistoryLimit was changed by someone")
	require.Equal(t, r.Inventory.Owner, ownership.OwnerOf(r.Get(web)))
	require.LessOrEqual(t, len(r.List("ReplicaSet", "")), replicaSets, "no pod would have been restarted")
	r.Destroy()
	require.Nil(t, r.Get(web))
}

func TestFieldsThatAreRemovedFromAnImportedManifest(t *testing.T) {
	t.Parallel()
	for owned, ports := range map[bool]string{true: "[81]", false: "[80,81]"} {
		t.Run(fmt.Sprint("OwnImported is ", owned), func(t *testing.T) {
			r := enginetest.New(t)
			r.OwnImported = owned
			r.Create(`{apiVersion: v1, kind: Service, metadata: {name: web, labels: {dropped: a}},
				spec: {ports: [{name: p80, port: 80, targetPort: 1}]}}`)
			generated := importAsBlueprint(t, r, "Service/web")
			address := r.Field("Service/web", ".spec.clusterIP")
			r.Edit("Service/web", "{metadata: {labels: {later: a}}}")

			edits := strings.NewReplacer(`"port":80`, `"port":81`, `"p80"`, `"p81"`, "dropped", "renamed")
			report := r.Apply(edits.Replace(generated))
			require.Equal(t, !owned, strings.Contains(report.String(), "first apply since the import"))
			require.JSONEq(t, ports, r.Field("Service/web", ".spec.ports[*].port"))
			labels := r.Get("Service/web").GetLabels()
			require.Subset(t, labels, map[string]string{"renamed": "a", "later": "a"})
			require.Equal(t, !owned, labels["dropped"] != "")
			require.Equal(t, address, r.Field("Service/web", ".spec.clusterIP"))
		})
	}
}
