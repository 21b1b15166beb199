package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// ownedBy returns a name followed by an owner reference, for the functions that return manifests.
func ownedBy(r *enginetest.Resource, name, owner string) string {
	live := r.Get(owner)
	return fmt.Sprintf("%s, ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
		name, live.GetAPIVersion(), live.GetKind(), live.GetName(), live.GetUID())
}

// denyLists leaves a resource the least rights that it needs, by a Role or a ClusterRole.
func denyLists(r *enginetest.Resource, kind string) {
	token := r.TokenWithRules(kind, `{apiGroups: ["*"], resources: ["*"], verbs: [get, create, patch, delete]}`)
	r.Credentials = rest.AnonymousClientConfig(r.Credentials)
	r.Credentials.BearerToken = token
}

func TestDestroySparesContainersOfOthersObjects(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		container, holds string
		create           func(*enginetest.Resource)
	}{
		"a PVC without an owner": {
			ownNamespaceName, "PersistentVolumeClaim/$NS-own/theirs",
			func(r *enginetest.Resource) { r.Create(acctest.PVC(inOwn("theirs"), "a")) },
		},
		"another state's object": {
			ownNamespaceName, "ConfigMap/$NS-own/theirs",
			func(r *enginetest.Resource) { r.Another().Apply(acctest.ConfigMap(inOwn("theirs"), "1")) },
		},
		"a custom object": {
			widgetCRD, "Widget.$NS.test/$NS/theirs",
			func(r *enginetest.Resource) { r.Create(acctest.Widget("theirs", "{}")) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.DeleteOnCleanup(test.container)
			r.Apply(ownNamespace, freeCRD)
			test.create(r)
			uid := r.UID(test.holds)

			r.Destroy().Has("Objects were not deleted", "holds "+test.holds, "allow_data_loss")
			requireIntact(t, r, test.holds, uid)
			require.Empty(t, r.Field(test.container, ".metadata.deletionTimestamp"))

			r.AllowDataLoss = true
			r.Apply(ownNamespace, freeCRD)
			r.Destroy().Has("It deletes " + test.holds)
			require.Nil(t, r.Get(test.container))
		})
	}
}

func TestNamespaceStaysIfItCannotBeListed(t *testing.T) {
	r := enginetest.New(t)
	r.DeleteOnCleanup(ownNamespaceName)
	denyLists(r, "ClusterRole")
	r.Apply(ownNamespace)
	r.Create(acctest.PVC(inOwn("kept")+", labels: {kubewright.io/keep: 'true'}", "a"))
	r.Destroy().Has("Namespace/$NS-own will stay", "holds objects that these credentials may not list")
	require.Equal(t, "Active", r.Field(ownNamespaceName, ".status.phase"))
}

func TestPruneOfAPVCsIndirectOwnerIsRefused(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(freeCRD, acctest.Widget("w", "{}"))
	r.Create(acctest.ConfigMap(ownedBy(r, "between", widget), "1"))
	r.Create(acctest.PVC(ownedBy(r, "data", "ConfigMap/between"), "a"))

	r.TryPlan(freeCRD, acctest.Widget("renamed", "{}")).FailedWith(
		"this would delete Widget.$NS.test/$NS/w, and with it PersistentVolumeClaim/$NS/data", "allow_data_loss")
	preview := r.NewReport()
	preview.Warnings = r.Engine().PreviewDestroy(t.Context(), r.Inventory, r.Policy)
	preview.Has("It deletes PersistentVolumeClaim/$NS/data")

	r.AllowDataLoss = true
	r.Apply(freeCRD)
	require.Nil(t, r.Get(widget))
}

func TestPruneOfTheOwnerOfAnotherResourcesObjectIsRefused(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(freeCRD, acctest.Widget("w", "{}"))
	r.Another().Apply(acctest.Secret(ownedBy(r, "theirs", widget), "1"))
	r.TryPlan(freeCRD).FailedWith("and with it Secret/$NS/theirs")
}

func TestRecreationOfAPVCsOwnerIsRefused(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.Job("x", "one", "suspend: true"))
	r.Create(acctest.PVC(ownedBy(r, "data", "Job/x"), "a"))
	r.TryPlan(acctest.Job("x", "two", "suspend: true")).
		FailedWith("this would recreate Job.batch/$NS/x, and with it PersistentVolumeClaim/$NS/data")
}

func TestEphemeralVolumeIsNotData(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	template := strings.Replace(acctest.VolumeClaimTemplate("x", "a", "1Gi"), "name: x", "", 1)
	r.Apply(acctest.ConfigMap("c", "1"), `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {
		containers: [{name: app, image: app}],
		volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: `+template+`}}]}}`)
	r.Await("PersistentVolumeClaim/p-scratch")
	r.Apply(acctest.ConfigMap("c", "1"))
	require.Nil(t, r.Get("Pod/p"))
}

var clusterScopedCRD = acctest.WidgetCRD("Cluster", acctest.FreeSchema)

func TestOwnerOfANamespaceIsJudgedByItsContents(t *testing.T) {
	const theirs = "PersistentVolumeClaim/$NS-own/theirs"
	r := enginetest.New(t)
	r.DeleteOnCleanup(widgetCRD)
	r.Apply(clusterScopedCRD, acctest.Widget("w", "{}"))
	r.Create(acctest.Namespace(ownedBy(r, "$NS-own", widget)))
	r.Create(acctest.PVC(inOwn("theirs"), "a"))

	r.TryApply(clusterScopedCRD, acctest.Widget("renamed", "{}")).
		FailedWith("this would delete Widget.$NS.test/w, and with it", theirs, "allow_data_loss")
	uid := r.UID(widget)
	r.Destroy().Has("Widget.$NS.test/w holds " + theirs)
	requireIntact(t, r, widget, uid)
}

func TestDestroyDeletesTheOwnerOfANamespaceThatHoldsNothingOfOthers(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(clusterScopedCRD, acctest.Widget("w", "{}"))
	r.Create(acctest.Namespace(ownedBy(r, "$NS-own", widget)))
	r.Create(acctest.ConfigMap(inOwn("by-the-operator"), "1"))
	r.Apply(clusterScopedCRD, acctest.Widget("w", "{}"), acctest.ConfigMap(inOwn("ours"), "1"))
	r.Destroy().Lacks("were not deleted")
	require.Nil(t, r.Get(widgetCRD))
}

func TestPruneOfACustomObjectIsRefusedIfPVCsCannotBeListed(t *testing.T) {
	r := enginetest.New(t)
	r.Another().Apply(freeCRD)
	denyLists(r, "Role")
	r.Apply(acctest.Widget("w", "{}"), acctest.ConfigMap("c", "1"))
	r.Apply(acctest.Widget("w", "{}"))
	r.TryApply(acctest.Widget("renamed", "{}")).
		FailedWith("this would delete Widget.$NS.test/$NS/w", "allow_data_loss", "list on persistentvolumeclaims")
	r.Destroy()
	require.Nil(t, r.Get(widget))
}

func TestOwnerOfAKeptObjectStays(t *testing.T) {
	r := enginetest.New(t)
	r.Another().Apply(freeCRD)
	r.Apply(acctest.Widget("w", "{}"))
	keeper := r.Another()
	keeper.Keep = true
	keeper.Apply(acctest.Secret(ownedBy(r, "kept", widget), "1"))
	keeper.Destroy()
	r.Destroy().Has("Widget.$NS.test/$NS/w holds Secret/$NS/kept")
	require.NotNil(t, r.Get(widget))
}
