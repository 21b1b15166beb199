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

// ownedBy returns a name followed by an owner reference, for the functions that return manifests.
func ownedBy(w *acctest.Workspace, name, owner string) string {
	live := w.Get(owner)
	return fmt.Sprintf("%s, ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
		name, live.GetAPIVersion(), live.GetKind(), live.GetName(), live.GetUID())
}

// No depends_on orders the destroys, and both Helm and the StatefulSet leave objects in the Namespace.
func TestOrdinaryDestroyLeavesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteOnCleanup(ownNamespace)
	w.Blueprint("base", "", acctest.Namespace("$NS-own"))
	w.Apply()
	w.Chart(acctest.NewChart("1.0.0",
		acctest.StatefulSet("db", 1, acctest.VolumeClaimTemplate("data", "a", "1Gi")),
		acctest.Hook("pre-install", "", acctest.ConfigMap("hook", "1"))))
	w.WriteResource("helm_release", "test", "name = \"test\"\nnamespace = \"$NS-own\"\n"+localChart+noWait)
	w.Blueprint("service", "", `{apiVersion: v1, kind: Service, metadata: {name: db, namespace: $NS-own},
		spec: {selector: {app: db}, ports: [{port: 80}]}}`)
	w.Apply()
	w.Await("PersistentVolumeClaim/$NS-own/data-db-0")
	w.Destroy().Has("may delete data, such as PersistentVolumeClaim/$NS-own/data-db-0").
		Lacks("Objects were not deleted", "will stay")
	require.Nil(t, w.Get(ownNamespace))
}

func TestPruneIsRefusedIfAPVCAppearsAfterThePlan(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Widget("w", "{}")))
	w.Release("test", localChart)
	w.Run(0, "apply", "-auto-approve")
	w.Chart(acctest.NewChart("2.0.0", settings))
	w.Plan("-out", "plan")

	w.Create(acctest.PVC(ownedBy(w, "data", widget), "a"))
	w.ApplyFails("plan").Has("and with it PersistentVolumeClaim/$NS/data")
	require.NotNil(t, w.Get(widget))
	require.Equal(t, 1, w.State("test").Attributes.Metadata.Revision)
	require.Len(t, w.List("Secret", "owner=helm"), 1)

	w.PlanFails().Has("allow_data_loss", "terraform destroy -refresh=false")
	w.Run(0, "plan", "-destroy", "-refresh=false").Has("It deletes PersistentVolumeClaim/$NS/data")
}

func TestHookAndRollbackSpareWhatOwnsData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	hook := acctest.Hook("pre-install,pre-upgrade", "", acctest.ConfigMap("hook", "1"))
	w.Chart(acctest.NewChart("1.0.0", settings, hook))
	w.Release("test", localChart)
	w.Apply()
	w.Create(acctest.PVC(ownedBy(w, "data", "ConfigMap/hook"), "a"))
	uid := w.UID("ConfigMap/hook")
	w.Release("test", localChart+setKey("2"))
	w.Apply().Has("ConfigMap/$NS/hook holds PersistentVolumeClaim/$NS/data")
	requireIntact(t, w, "ConfigMap/hook", uid)

	w.Chart(gate.With("templates/new.yaml", acctest.ConfigMap("new", "1")))
	w.Release("test", localChart+setKey("3")+"atomic = true")
	apply := w.Start("apply", "-auto-approve")
	w.Await("Pod/gate")
	w.Create(acctest.PVC(ownedBy(w, "more", "ConfigMap/new"), "a"))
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
			acctest.WriteAPIError(rw, http.StatusForbidden)
		})
		w.ApplyFails("plan").Has("injected fault")
		proxy.Intercept(nil)
		w.Destroy().Lacks("The destroy deletes data")
		requireIntact(t, w, homeClaim, uid)
	})
}

func TestKeptDiskHoldsAfterAnApplyThatFailsEarly(t *testing.T) {
	w := moduleWorkspace(t)
	standin.KubeVirt.InstallCRDs(t, w.Cluster)
	proxy := w.ThroughProxy()
	virtualMachine(w, small+disks(`name = "root"`)+noWait)
	w.Apply()
	virtualMachine(w, small+disks(`name = "root", keep = true`)+noWait)
	w.Plan("-out", "plan")
	proxy.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		acctest.WriteAPIError(rw, http.StatusForbidden)
	})
	w.ApplyFails("plan").Has("injected fault")
	proxy.Intercept(nil)
	w.Destroy()
	require.Nil(t, w.Get(theVM))
	require.NotNil(t, w.Get("DataVolume/vm-root"))
}

func TestPoolWithStatefulSetsIsNotReplaced(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtManager.InstallCRDs(t, w.Cluster)
	writeNodePool(w, "a", noWait)
	w.Apply()
	const labels = "{name: db, labels: {apps.openyurt.io/ref-yurtappset: db, apps.openyurt.io/pool-name: $NS-a}}"
	statefulSet := acctest.StatefulSet("db", 1, acctest.VolumeClaimTemplate("data", "a", "1Gi"))
	w.Create(strings.Replace(statefulSet, "{name: db}", labels, 1))
	writeNodePool(w, "a", noWait+"\ntype = \"Cloud\"")
	w.PlanFails().Has("and with it StatefulSet.apps/$NS/db, which would come back on empty PVCs")
	w.Destroy("-refresh=false").Has("Replacing a pool disturbs its workloads, as does deleting it")
}
