package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const claim = "PersistentVolumeClaim/data"

func TestImmutableFieldRecreatesOnlyThatObject(t *testing.T) {
	job := func(command string) string { return acctest.Job("x", command, "suspend: true") }
	service := "{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80}], %s}}"
	sealed := "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, immutable: true, data: {key: %s}}"
	binding := `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: x},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s}}`
	deployment := acctest.Deployment("x", 0, image)
	statefulSet := strings.Replace(deployment, "Deployment", "StatefulSet", 1) + "\n  serviceName: %s"

	for kind, change := range map[string]struct{ before, after, field string }{
		"Job":         {job("one"), job("two"), ".spec.template"},
		"Service":     {fmt.Sprintf(service, ""), fmt.Sprintf(service, "clusterIP: None"), ".spec.clusterIP"},
		"ConfigMap":   {fmt.Sprintf(sealed, "a"), fmt.Sprintf(sealed, "b"), ".data"},
		"RoleBinding": {fmt.Sprintf(binding, "view"), fmt.Sprintf(binding, "edit"), ".roleRef"},
		"Deployment":  {deployment, strings.ReplaceAll(deployment, "app: x", "app: z"), ".spec.selector"},
		"StatefulSet": {fmt.Sprintf(statefulSet, "a"), fmt.Sprintf(statefulSet, "b"), ".spec.serviceName"},
	} {
		t.Run(kind, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Blueprint("test", "", change.before, acctest.Secret("bystander", "1"))
			w.Apply()
			uid, bystander := w.UID(kind+"/x"), w.UID("Secret/bystander")
			w.Blueprint("test", "", change.after, acctest.Secret("bystander", "1"))
			w.Plan("-out", "plan").Has("/$NS/x will be deleted and recreated, because these fields are immutable: "+change.field, "0 to destroy")
			w.Apply("plan")
			require.NotEqual(t, uid, w.UID(kind+"/x"))
			require.Equal(t, bystander, w.UID("Secret/bystander"))
		})
	}
}

func TestTypoBesideAnImmutableChangeDeletesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Job("x", "one", "suspend: true"))
	w.Apply()
	uid := w.UID("Job/x")
	w.Blueprint("test", "", strings.Replace(acctest.Job("x", "two", "suspend: true"), "Never", "Nevr", 1))
	w.ApplyFails().Has("restartPolicy: Unsupported value")
	require.Equal(t, uid, w.UID("Job/x"))
}

func TestSpellingOutADefaultRecreatesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", noWait, acctest.Claim("data", "a"))
	w.Apply()
	uid := w.UID(claim)
	w.Blueprint("test", noWait, strings.Replace(acctest.Claim("data", "a"), "spec: {", "spec: {volumeMode: Filesystem, ", 1))
	w.Apply().Lacks("recreated")
	require.Equal(t, uid, w.UID(claim))
}

func TestDataGuard(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Provider(fmt.Sprintf("kubernetes = { config_path = %q }\nclusters = { other = { config_path = %[1]q } }", w.Kubeconfig))
	w.Blueprint("test", noWait, acctest.Claim("data", "a"))
	w.Apply()
	uid := w.UID(claim)

	for _, change := range []struct{ arguments, document, verb string }{
		{"", acctest.ConfigMap("c", "1"), "delete"},
		{"", acctest.Claim("renamed", "a"), "delete"},
		{"", acctest.Claim("data", "b"), "recreate"},
		{`cluster = "other"`, acctest.Claim("data", "a"), "replace the resource by deleting"},
	} {
		w.Blueprint("test", noWait+"\n"+change.arguments, change.document)
		w.PlanFails().Has("this would "+change.verb+" PersistentVolumeClaim/$NS/data", "allow_data_loss")
	}

	// A rejection that is not in the table of immutable fields deletes nothing, even with the flag.
	w.Blueprint("test", noWait+"\nallow_data_loss = true", strings.Replace(acctest.Claim("data", "a"), "1Gi", "1Mi", 1))
	w.ApplyFails().Has("Forbidden")
	require.Equal(t, uid, w.UID(claim))

	w.Blueprint("test", noWait+"\nallow_data_loss = true", acctest.Claim("data", "b"))
	w.Apply().Has("immutable: .spec.storageClassName")
	require.NotEqual(t, uid, w.UID(claim))

	w.Blueprint("test", noWait, acctest.Claim("data", "b"))
	w.Apply()
	w.Destroy()
	require.Nil(t, w.Get(claim))
}

func TestDataGuardHoldsWhenThePlanCouldNotKnow(t *testing.T) {
	w := acctest.NewWorkspace(t)
	declare := func(name string) {
		w.Write("name.tf", fmt.Sprintf(`resource "terraform_data" "name" { input = %q }`, name))
		w.Blueprint("test", noWait+"\ntemplate_variables = { name = terraform_data.name.output }", acctest.Claim("{{ name }}", "a"))
	}
	declare("data")
	w.Apply()
	declare("renamed")
	w.ApplyFails().Has("this would delete PersistentVolumeClaim/$NS/data")
	require.Empty(t, w.Field(claim, ".metadata.deletionTimestamp"))
}

func TestDataGuardSeesARetentionPolicyThatOthersSet(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", strings.Replace(acctest.Deployment("db", 0, image), "Deployment", "StatefulSet", 1)+
		"\n  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
	w.Apply()
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Plan()
	w.Edit("StatefulSet/db", "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
	w.PlanFails().Has("this would delete StatefulSet.apps/$NS/db")
}

func TestDestroySparesWhatHoldsKeptObjects(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteAfterwards("Namespace/$NS-held")
	w.DeleteAfterwards("CustomResourceDefinition/widgets.$NS.test")
	w.Blueprint("base", "", acctest.Namespace("$NS-held"), acctest.Namespace("$NS-empty"), acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	kept := []string{acctest.Claim("data, namespace: $NS-held", "a"), acctest.Widget("w", "{}")}
	w.Blueprint("kept", noWait, kept...)
	w.Apply()
	// Without depends_on, the two resources are destroyed at the same time.
	w.Blueprint("kept", noWait+"\non_destroy = \"keep\"", kept...)
	w.Apply()

	w.Destroy().Has("Namespace/$NS-held holds PersistentVolumeClaim/$NS-held/data", "widgets.$NS.test holds Widget.$NS.test/$NS/w")
	require.Nil(t, w.Get("Namespace/$NS-empty"))
	require.Equal(t, "Active", w.Field("Namespace/$NS-held", ".status.phase"))
	require.Empty(t, w.Field("PersistentVolumeClaim/$NS-held/data", owner))
	require.NotNil(t, w.Get(widget))

	w.Blueprint("kept", noWait+"\nif_exists = \"adopt\"\ndepends_on = [kubewright_blueprint_resource.base]", kept...)
	w.Apply().Has("Resumed objects")
}

func TestPruneSparesTheNamespaceOfDeclaredObjects(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteAfterwards("Namespace/$NS-own")
	inside := acctest.ConfigMap("c, namespace: $NS-own", "1")
	w.Blueprint("test", "", acctest.Namespace("$NS-own"), inside)
	w.Apply()
	w.Blueprint("test", "allow_data_loss = true", inside)
	w.Apply().Has("Namespace/$NS-own holds ConfigMap/$NS-own/c")
	require.Equal(t, "Active", w.Field("Namespace/$NS-own", ".status.phase"))
}
