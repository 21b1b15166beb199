package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const (
	ownNamespace = "Namespace/$NS-own"
	widgetCRD    = "CustomResourceDefinition/widgets.$NS.test"
)

func inOwn(name string) string { return name + ", namespace: $NS-own" }

// ownedBy returns a name with an owner reference, for the functions that make manifests.
func ownedBy(w *acctest.Workspace, name, owner string) string {
	live := w.Get(owner)
	return fmt.Sprintf("%s, ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
		name, live.GetAPIVersion(), live.GetKind(), live.GetName(), live.GetUID())
}

func TestDestroySparesWhatHoldsOthersObjects(t *testing.T) {
	for name, test := range map[string]struct {
		container, holds string
		put              func(w *acctest.Workspace)
	}{
		"a PVC without an owner": {ownNamespace, "PersistentVolumeClaim/$NS-own/theirs", func(w *acctest.Workspace) {
			w.Create(acctest.Claim(inOwn("theirs"), "a"))
		}},
		"another state's object": {ownNamespace, "ConfigMap/$NS-own/theirs", func(w *acctest.Workspace) {
			second := acctest.WorkspaceOn(w.Cluster)
			second.Blueprint("test", "", acctest.ConfigMap(inOwn("theirs"), "1"))
			second.Apply()
		}},
		"a custom object": {widgetCRD, "Widget.$NS.test/$NS/theirs", func(w *acctest.Workspace) {
			w.Create(acctest.Widget("theirs", "{}"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.DeleteAfterwards(test.container)
			documents := []string{acctest.Namespace("$NS-own"), acctest.WidgetCRD("Namespaced", acctest.FreeSchema)}
			w.Blueprint("test", "", documents...)
			w.Apply()
			test.put(w)
			uid := w.UID(test.holds)
			w.Destroy().Has("Objects were not deleted", "holds "+test.holds, "allow_data_loss")
			requireIntact(t, w, test.holds, uid)
			require.Empty(t, w.Field(test.container, ".metadata.deletionTimestamp"))

			w.Blueprint("test", "allow_data_loss = true", documents...)
			w.Apply()
			w.Destroy().Has("It deletes " + test.holds)
			require.Nil(t, w.Get(test.container))
		})
	}
}

func TestNamespaceStaysIfItCannotBeListed(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteAfterwards(ownNamespace)
	w.LogInWith(w.TokenWith("ClusterRole", `{apiGroups: ["*"], resources: ["*"], verbs: [get, create, patch, delete]}`))
	w.Blueprint("test", "", acctest.Namespace("$NS-own"))
	w.Apply()
	w.Create(acctest.Claim(inOwn("kept")+", labels: {kubewright.io/keep: 'true'}", "a"))
	w.Destroy().Has("Namespace/$NS-own will stay", "holds objects that these credentials may not list")
	require.Equal(t, "Active", w.Field(ownNamespace, ".status.phase"))
}

// Nothing tells Terraform the order, and Helm and the StatefulSet both leave something in the Namespace.
func TestOrdinaryDestroyLeavesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteAfterwards(ownNamespace)
	w.Blueprint("base", "", acctest.Namespace("$NS-own"))
	w.Apply()
	w.Chart(acctest.NewChart("1.0.0",
		acctest.StatefulSet("db", 1, acctest.ClaimTemplate("data", "a", "1Gi")),
		acctest.Hook("pre-install", "", acctest.ConfigMap("hook", "1"))))
	w.Typed("helm_release", "test", "name = \"test\"\nnamespace = \"$NS-own\"\n"+localChart+noWait)
	w.Blueprint("service", "", "{apiVersion: v1, kind: Service, metadata: {name: "+inOwn("db")+"}, spec: {selector: {app: db}, ports: [{port: 80}]}}")
	w.Apply()
	w.Await("PersistentVolumeClaim/$NS-own/data-db-0")
	w.Destroy().Has("may delete data, such as PersistentVolumeClaim/$NS-own/data-db-0").Lacks("Objects were not deleted", "will stay")
	require.Nil(t, w.Get(ownNamespace))
}

func TestPruneThatWouldCollectDataIsRefused(t *testing.T) {
	crd := acctest.WidgetCRD("Namespaced", acctest.FreeSchema)
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"a PVC, through an object in between": func(t *testing.T, w *acctest.Workspace) {
			w.Blueprint("test", "", crd, acctest.Widget("w", "{}"))
			w.Apply()
			w.Create(acctest.ConfigMap(ownedBy(w, "between", widget), "1"))
			w.Create(acctest.Claim(ownedBy(w, "data", "ConfigMap/between"), "a"))
			const refusal = "this would delete Widget.$NS.test/$NS/w, and with it PersistentVolumeClaim/$NS/data"
			w.Blueprint("test", "", crd, acctest.Widget("renamed", "{}"))
			w.PlanFails().Has(refusal, "allow_data_loss", "terraform destroy -refresh=false")
			w.Run(0, "plan", "-destroy", "-refresh=false").Has("It deletes PersistentVolumeClaim/$NS/data")

			w.Blueprint("test", "allow_data_loss = true", crd)
			w.Apply()
			require.Nil(t, w.Get(widget))
		},
		"a PVC that appears after the plan": func(t *testing.T, w *acctest.Workspace) {
			w.Create(crd)
			w.Chart(acctest.NewChart("1.0.0", settings, acctest.Widget("w", "{}")))
			w.Release("test", localChart)
			w.Apply()
			w.Chart(acctest.NewChart("2.0.0", settings))
			w.Plan("-out", "plan")
			w.Create(acctest.Claim(ownedBy(w, "data", widget), "a"))
			w.ApplyFails("plan").Has("and with it PersistentVolumeClaim/$NS/data")
			require.NotNil(t, w.Get(widget))
			require.Equal(t, 1, revisions(w))
		},
		"another resource's object": func(_ *testing.T, w *acctest.Workspace) {
			w.Blueprint("test", "", crd, acctest.Widget("w", "{}"))
			w.Apply()
			w.Blueprint("other", "", acctest.Secret(ownedBy(w, "theirs", widget), "1"))
			w.Apply()
			w.Blueprint("test", "", crd)
			w.PlanFails().Has("and with it Secret/$NS/theirs")
		},
		"by a recreation": func(_ *testing.T, w *acctest.Workspace) {
			w.Blueprint("test", "", acctest.Job("x", "one", "suspend: true"))
			w.Apply()
			w.Create(acctest.Claim(ownedBy(w, "data", "Job/x"), "a"))
			w.Blueprint("test", "", acctest.Job("x", "two", "suspend: true"))
			w.PlanFails().Has("this would recreate Job.batch/$NS/x, and with it PersistentVolumeClaim/$NS/data")
		},
	})
}

func TestHookAndRollbackSpareWhatOwnsData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Hook("pre-install,pre-upgrade", "", acctest.ConfigMap("hook", "1"))))
	w.Release("test", localChart)
	w.Apply()
	w.Create(acctest.Claim(ownedBy(w, "data", "ConfigMap/hook"), "a"))
	uid := w.UID("ConfigMap/hook")
	w.Release("test", localChart+setKey("2"))
	w.Apply().Has("ConfigMap/$NS/hook holds PersistentVolumeClaim/$NS/data")
	requireIntact(t, w, "ConfigMap/hook", uid)

	w.Chart(gate.With("templates/new.yaml", acctest.ConfigMap("new", "1")))
	w.Release("test", localChart+setKey("3")+"atomic = true")
	apply := w.Start("apply", "-auto-approve")
	w.Await("Pod/gate")
	w.Create(acctest.Claim(ownedBy(w, "more", "ConfigMap/new"), "a"))
	w.Delete("Pod/gate")
	output, _ := apply.Wait()
	output.Has("rolled back to revision 2", "ConfigMap/$NS/new holds PersistentVolumeClaim/$NS/more")
	require.NotNil(t, w.Get("ConfigMap/new"))
}

func TestKeepHoldsAfterAnApplyThatFailsEarly(t *testing.T) {
	forEachType(t, func(t *testing.T, w *acctest.Workspace, kind string) {
		proxy := w.ThroughProxy()
		declarers[kind](w, "")
		w.Apply()
		uid := w.UID(homeClaim)
		w.Run(0, "plan", "-destroy").Has("The destroy deletes data", "PersistentVolumeClaim/$NS/vm-home")

		declarers[kind](w, `on_destroy = "keep"`)
		w.Plan("-out", "plan")
		proxy.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
			acctest.Refuse(rw, http.StatusForbidden)
		})
		w.ApplyFails("plan").Has("injected fault")
		proxy.Intercept(nil)
		w.Destroy().Lacks("The destroy deletes data")
		requireIntact(t, w, homeClaim, uid)
	})
}

func TestKeptDiskHoldsAfterAnApplyThatFailsEarly(t *testing.T) {
	w := moduleWorkspace(t)
	standin.KubeVirt.Define(t, w.Cluster)
	proxy := w.ThroughProxy()
	virtualMachine(w, small+disks(`name = "root"`)+noWait)
	w.Apply()
	virtualMachine(w, small+disks(`name = "root", keep = true`)+noWait)
	w.Plan("-out", "plan")
	proxy.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		acctest.Refuse(rw, http.StatusForbidden)
	})
	w.ApplyFails("plan").Has("injected fault")
	proxy.Intercept(nil)
	w.Destroy()
	require.Nil(t, w.Get(theVM))
	require.NotNil(t, w.Get("DataVolume/vm-root"))
}

func TestPoolWithStatefulSetsIsNotReplaced(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtManager.Define(t, w.Cluster)
	pool(w, "a", noWait)
	w.Apply()
	const labels = "{name: db, labels: {apps.openyurt.io/ref-yurtappset: db, apps.openyurt.io/pool-name: $NS-a}}"
	w.Create(strings.Replace(acctest.StatefulSet("db", 1, acctest.ClaimTemplate("data", "a", "1Gi")), "{name: db}", labels, 1))
	pool(w, "a", noWait+"\ntype = \"Cloud\"")
	w.PlanFails().Has("and with it StatefulSet.apps/$NS/db, which would come back on empty PVCs")
	w.Destroy("-refresh=false").Has("Replacing a pool disturbs its workloads, as does deleting it")
}

func TestEphemeralVolumeIsNoData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	scratch := "volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: " + strings.Replace(acctest.ClaimTemplate("x", "a", "1Gi"), "name: x", "", 1) + "}}]"
	w.Blueprint("test", noWait, acctest.ConfigMap("c", "1"),
		"{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: app, image: app}], "+scratch+"}}")
	w.Apply()
	w.Await("PersistentVolumeClaim/p-scratch")
	w.Blueprint("test", noWait, acctest.ConfigMap("c", "1"))
	w.Apply()
	require.Nil(t, w.Get("Pod/p"))
}
