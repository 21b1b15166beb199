package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const (
	jivaVolume = "JivaVolume/$NS"
	claimed    = "\nclaim = { name = \"data\" }\n"
)

// volume writes the volume $NS.
func volume(w *acctest.Workspace, capacity string, replicas int, arguments string) {
	w.Typed("jiva_volume", "db", fmt.Sprintf("name = \"$NS\"\nnamespace = \"$NS\"\ncapacity = %q\nreplicas = %d\n%s", capacity, replicas, arguments))
}

// jivaOperator is a Deployment that tells a version as the chart's does.
func jivaOperator(version string) string {
	return strings.Replace(acctest.Deployment("jiva-operator", 0, "image: example.test/jiva-operator:"+version),
		"{name: jiva-operator}", "{name: jiva-operator, labels: {openebs.io/version: "+version+"}}", 1)
}

func TestJiva(t *testing.T) {
	t.Parallel()
	c := acctest.SharedCluster(t)
	c.NeedsNodes()
	standin.Jiva.Run(t, c)
	c.Create(jivaOperator("3.6.0"))
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"grows": volumeGrows, "refuses edits": volumeRefusesEdits, "loses a replica": volumeLosesAReplica, "version gate": volumeVersionGate,
		"mounted": volumeIsMounted, "import": volumeImport, "namesake": volumeNamesake, "example": storageExample,
		"cannot start": volumeCannotStart, "another class": volumeInAnotherClass,
	})
}

func volumeGrows(t *testing.T, w *acctest.Workspace) {
	const policy = "policy = { target = { disableMonitor = true }, replica = { nodeSelector = {} } }\nreplica_storage_class = \"fast\"\nfs_type = \"xfs\""
	volume(w, "1Gi", 1, claimed+policy)
	w.Apply()
	state := w.State("db").Attributes
	require.Equal(t, []any{"Ready", 1, "3.6.0", w.Field("Service/$NS-jiva-ctrl-svc", ".spec.clusterIP") + ":3260", w.Expand("iqn.2016-09.com.openebs.jiva:$NS")},
		[]any{state.Phase, state.ReadyReplicas, state.OperatorVersion, state.TargetPortal, state.IQN})
	require.Equal(t, "Bound", w.Field("PersistentVolumeClaim/data", ".status.phase"))
	require.JSONEq(t, w.Expand(`{"driver": "jiva.csi.openebs.io", "volumeHandle": "$NS", "fsType": "xfs"}`), w.Field("PersistentVolume/$NS", ".spec.csi"))
	require.Equal(t, "fast", w.Field("PersistentVolumeClaim/openebs-$NS-jiva-rep-0", ".spec.storageClassName"))
	require.Equal(t, "true", w.Field(jivaVolume, ".spec.policy.target.disableMonitor"))

	// What the driver writes while it is mounted is no drift, and survives an update.
	w.Edit(jivaVolume, "{metadata: {labels: {nodeID: node1}}, spec: {mountInfo: {stagingPath: /staged}}}")
	w.PlanIsEmpty()
	uid := w.UID(jivaVolume)
	volume(w, "2Gi", 3, claimed+policy)
	w.Run(0, "apply", "-auto-approve").Lacks("~ target_portal", "~ iqn")
	require.Equal(t, 3, w.State("db").Attributes.ReadyReplicas)
	require.Equal(t, "2Gi", w.Field("PersistentVolumeClaim/data", ".status.capacity.storage"))
	require.Equal(t, []string{uid, "2Gi", "/staged"}, []string{w.UID(jivaVolume), w.Field(jivaVolume, ".spec.capacity"), w.Field(jivaVolume, ".spec.mountInfo.stagingPath")})
	w.PlanIsEmpty()

	w.Destroy()
	for _, kind := range []string{"JivaVolume", "JivaVolumePolicy", "PersistentVolumeClaim", "StatefulSet", "Deployment", "Service", "Pod", "PodDisruptionBudget"} {
		require.Empty(t, w.List(kind, ""), kind)
	}
	require.Nil(t, w.Get("PersistentVolume/$NS"))
}

func volumeRefusesEdits(t *testing.T, w *acctest.Workspace) {
	volume(w, "2Gi", 2, claimed)
	w.Apply()
	for _, edit := range []struct {
		capacity          string
		replicas          int
		arguments, reason string
	}{
		{"1Gi", 2, claimed, "cannot shrink"},
		{"2Gi", 1, claimed, "cannot have fewer replicas"},
		{"2Gi", 2, claimed + `replica_storage_class = "other"`, "cannot move from the class openebs-hostpath"},
		{"2Gi", 2, claimed + `policy = { priorityClassName = "high" }`, "reads a policy only when it creates the volume"},
		{"2Gi", 2, claimed + `volume_mode = "Block"`, "mode cannot change"},
		{"2Gi", 2, `claim = { name = "other" }`, "stays bound to PersistentVolumeClaim/$NS/data"},
	} {
		volume(w, edit.capacity, edit.replicas, edit.arguments)
		w.PlanFails().Has(edit.reason, "allow_data_loss")
	}

	replica := w.UID("PersistentVolumeClaim/openebs-$NS-jiva-rep-0")
	volume(w, "1Gi", 1, claimed+"allow_data_loss = true")
	w.Apply().Has("must be replaced")
	require.NotEqual(t, replica, w.UID("PersistentVolumeClaim/openebs-$NS-jiva-rep-0"))
}

func volumeLosesAReplica(t *testing.T, w *acctest.Workspace) {
	volume(w, "1Gi", 3, claimed)
	w.Apply()
	w.Edit(jivaVolume, "{metadata: {annotations: {"+standin.LostReplicas+": '1'}}}")
	w.AwaitField(jivaVolume, ".status.replicaCount", "2")
	w.Apply().Has("No changes")
	require.Equal(t, 2, w.State("db").Attributes.ReadyReplicas)

	w.Edit(jivaVolume, "{metadata: {labels: {openebs.io/component: null}}}")
	volume(w, "1Gi", 3, claimed+`overrides = { metadata = { labels = { extra = "label" } } }`)
	w.Apply().Has("io/component was removed", "0 added, 1 changed, 0 destroyed")
	require.Subset(t, w.Get(jivaVolume).GetLabels(), map[string]string{"extra": "label", "openebs.io/component": "jiva-volume"})

	volume(w, "1Gi", 4, claimed+`timeouts = { update = "3s" }`)
	w.ApplyFails().Has("adding replica 4", "2 of 3 replicas are in sync")
	require.Equal(t, "3", w.Field(jivaVolume, ".spec.desiredReplicationFactor"))

	w.Delete("PersistentVolumeClaim/data")
	w.AwaitField("PersistentVolume/$NS", ".status.phase", "Released")
	volume(w, "1Gi", 3, claimed)
	w.Apply()
	require.Equal(t, "Bound", w.Field("PersistentVolumeClaim/data", ".status.phase"))
}

func volumeCannotStart(t *testing.T, w *acctest.Workspace) {
	const impatient = "timeouts = { create = \"8s\" }\n"
	w.Create("{apiVersion: v1, kind: Service, metadata: {name: left, labels: {openebs.io/persistent-volume: $NS}}, spec: {ports: [{port: 1}]}}")
	volume(w, "1Gi", 3, impatient)
	w.ApplyFails().Has("an earlier volume of this name has left Service/$NS/left")
	w.Delete("Service/left")

	w.Blueprint("quota", "", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: 0}}}")
	volume(w, "1Gi", 3, impatient+"depends_on = [kubewright_blueprint_resource.quota]")
	w.ApplyFails().Has("its phase is Syncing", "$NS-jiva-rep", "exceeded quota", "no StorageClass openebs-hostpath", "no state was saved")
	w.DeleteAfterwards(jivaVolume)
	volume(w, "1Gi", 2, "")
	w.ApplyFails().Has("has 3 replicas, and cannot have fewer", "delete the JivaVolume")
	volume(w, "1Gi", 3, `volume_mode = "Block"`)
	w.ApplyFails().Has("has the access type mount")
	require.Equal(t, "mount", w.Field(jivaVolume, ".spec.accessType"))
}

func volumeInAnotherClass(_ *testing.T, w *acctest.Workspace) {
	const claim = `claim = { name = "data", storage_class = "$NS" }`
	w.Create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: jiva.csi.openebs.io}")
	volume(w, "1Gi", 1, claim)
	w.Apply()
	volume(w, "2Gi", 1, claim)
	w.ApplyFails().Has("lacks allowVolumeExpansion: true")
	w.Delete(jivaVolume)
	w.ApplyFails().Has("PersistentVolume/$NS has another capacity, and no JivaVolume behind it")
}

func volumeVersionGate(t *testing.T, w *acctest.Workspace) {
	volume(w, "1Gi", 1, "operator_version = \"3.5.0\"\ntimeouts = { create = \"4s\" }")
	w.ApplyFails().Has("is not version 3.5.0", "operator_version", "no state was saved")
	uid := w.UID(jivaVolume)
	volume(w, "1Gi", 1, "")
	w.Apply()
	require.Equal(t, uid, w.UID(jivaVolume))

	volume(w, "2Gi", 1, "")
	w.PlanFails().Has("grows only through a claim")

	// As after an upgrade of the operator.
	volume(w, "1Gi", 1, claimed)
	w.Edit(jivaVolume, "{versionDetails: {desired: 3.5.0, status: {current: 3.5.0}}}")
	w.Apply().Has("the operator 3.6.0 ignores it, as it names version 3.5.0")
	w.AwaitField(jivaVolume, ".versionDetails.status.current", "3.6.0")
}

func volumeIsMounted(t *testing.T, w *acctest.Workspace) {
	volume(w, "1Gi", 1, claimed)
	w.Apply()
	w.Create(`{apiVersion: v1, kind: Pod, metadata: {name: user}, spec: {terminationGracePeriodSeconds: 0,
	  containers: [{name: app, ` + image + `}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}`)
	w.Run(1, "destroy", "-auto-approve").Has("nothing was deleted", "is mounted by Pod/$NS/user")
	require.Nil(t, w.Get("PersistentVolumeClaim/data").GetDeletionTimestamp())
	w.Delete("Pod/user")
	w.Destroy()
	require.Nil(t, w.Get(jivaVolume))
}

func volumeImport(t *testing.T, w *acctest.Workspace) {
	volume(w, "1Gi", 1, claimed+"policy = { target = { disableMonitor = true } }")
	w.Apply()
	requireGeneratedConfigPlansEmpty(t, w, "kubewright_jiva_volume.db", "$NS/$NS")
	requireImportKeeps(t, w, "kubewright_jiva_volume.db", "$NS/$NS", jivaVolume, "PersistentVolume/$NS", "PersistentVolumeClaim/data", "StatefulSet/$NS-jiva-rep")
	w.Destroy()
	require.Nil(t, w.Get("PersistentVolumeClaim/data"))
}

func volumeNamesake(_ *testing.T, w *acctest.Workspace) {
	volume(w, "1Gi", 1, "")
	w.Apply()
	w.Typed("jiva_volume", "other", "name = \"$NS\"\ncapacity = \"1Gi\"")
	w.ApplyFails().Has("JivaVolume.openebs.io/$NS/$NS has the same name")
}

func storageExample(t *testing.T, w *acctest.Workspace) {
	useExample(t, w, "storage", "install = false\nnamespace = \"$NS\"\nvolume_namespace = \"$NS\"")
	// The test clusters have no iSCSI, so the pod gets as far as a node.
	w.Write("main_override.tf", `resource "kubewright_blueprint_resource" "web" { wait = false }`)
	w.Apply()
	require.Equal(t, 3, w.State("site").Attributes.ReadyReplicas)
	w.Eventually(func() error {
		if pods := w.List("Pod", "app=site"); len(pods) == 0 {
			return fmt.Errorf("%s has no pod", w.Namespace)
		}
		return nil
	})
	w.AwaitField("Pod/"+w.List("Pod", "app=site")[0].GetName(), `.status.conditions[?(@.type=="PodScheduled")].status`, "True")
	w.Destroy()
	require.Empty(t, w.List("PersistentVolumeClaim", ""))
}
