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
	// claimed is the argument that gives a volume the PVC "data".
	claimed = "\nclaim = { name = \"data\" }\n"
)

// volume writes the Jiva volume $NS.
func volume(w *acctest.Workspace, capacity string, replicas int, arguments string) {
	w.WriteResource("jiva_volume", "db", fmt.Sprintf(`
		name      = "$NS"
		namespace = "$NS"
		capacity  = %q
		replicas  = %d
		%s`, capacity, replicas, arguments))
}

func TestJiva(t *testing.T) {
	runWithOperator(t, standin.Jiva, map[string]func(*testing.T, *acctest.Workspace){
		"lifecycle": jivaLifecycle,
		"example":   storageExample,
	})
}

func jivaLifecycle(t *testing.T, w *acctest.Workspace) {
	// This Deployment shows the operator's version, as the chart's does. It is in a namespace of its own.
	w.For(t).Create(strings.Replace(acctest.Deployment("jiva-operator", 0, "image: example.test/jiva-operator:3.6.0"),
		"{name: jiva-operator}", "{name: jiva-operator, labels: {openebs.io/version: 3.6.0}}", 1))
	createAndGrowJivaVolume(t, w)

	const arguments = claimed + "policy = { target = { disableMonitor = true } }\n"
	const replica = "PersistentVolumeClaim/openebs-$NS-jiva-rep-0"
	volume(w, "1Gi", 1, arguments)
	w.PlanFails().Has("cannot shrink", "allow_data_loss")
	uid := w.UID(replica)
	volume(w, "1Gi", 1, arguments+"allow_data_loss = true")
	w.Run(0, "apply", "-auto-approve").Has("must be replaced")
	require.NotEqual(t, uid, w.UID(replica))

	volume(w, "1Gi", 1, arguments)
	requireGeneratedConfigPlansEmpty(t, w, "kubewright_jiva_volume.db", "$NS/$NS")
	requireImportKeeps(t, w, "kubewright_jiva_volume.db", "$NS/$NS",
		jivaVolume, "PersistentVolume/$NS", "PersistentVolumeClaim/data", "StatefulSet/$NS-jiva-rep")

	w.Destroy()
	for _, kind := range []string{
		"JivaVolume", "JivaVolumePolicy", "PersistentVolumeClaim",
		"StatefulSet", "Deployment", "Service", "Pod", "PodDisruptionBudget",
	} {
		require.Empty(t, w.List(kind, ""), kind)
	}
	require.Nil(t, w.Get("PersistentVolume/$NS"))
}

func createAndGrowJivaVolume(t *testing.T, w *acctest.Workspace) {
	const arguments = claimed + `
		policy                = { target = { disableMonitor = true }, replica = { nodeSelector = {} } }
		replica_storage_class = "fast"
		fs_type               = "xfs"`
	volume(w, "1Gi", 1, arguments)
	w.Run(0, "apply", "-auto-approve").Lacks("is assumed")
	state := w.State("db").Attributes
	require.Equal(t, "Ready", state.Phase)
	require.Equal(t, 1, state.ReadyReplicas)
	require.Equal(t, "3.6.0", state.OperatorVersion)
	require.Equal(t, w.Field("Service/$NS-jiva-ctrl-svc", ".spec.clusterIP")+":3260", state.TargetPortal)
	require.Equal(t, w.Expand("iqn.2016-09.com.openebs.jiva:$NS"), state.IQN)
	require.Equal(t, "Bound", w.Field("PersistentVolumeClaim/data", ".status.phase"))
	require.YAMLEq(t, w.Expand("{driver: jiva.csi.openebs.io, volumeHandle: $NS, fsType: xfs}"),
		w.Field("PersistentVolume/$NS", ".spec.csi"))
	require.Equal(t, "fast", w.Field("PersistentVolumeClaim/openebs-$NS-jiva-rep-0", ".spec.storageClassName"))
	require.Equal(t, "true", w.Field(jivaVolume, ".spec.policy.target.disableMonitor"))

	w.PlanIsEmpty()
	uid := w.UID(jivaVolume)
	volume(w, "2Gi", 3, arguments)
	w.Apply().Lacks("~ target_portal", "~ iqn")
	require.Equal(t, 3, w.State("db").Attributes.ReadyReplicas)
	require.Equal(t, "2Gi", w.Field("PersistentVolume/$NS", ".spec.capacity.storage"))
	require.Equal(t, "FileSystemResizePending", w.Field("PersistentVolumeClaim/data", ".status.conditions[0].type"))
	require.Equal(t, uid, w.UID(jivaVolume))
	require.Equal(t, "2Gi", w.Field(jivaVolume, ".spec.capacity"))
}

func storageExample(t *testing.T, w *acctest.Workspace) {
	useExample(t, w, "storage", "install = false\nnamespace = \"$NS\"\nvolume_namespace = \"$NS\"")
	// The test clusters have no iSCSI, so the pod is scheduled but cannot start.
	w.Write("main_override.tf", `resource "kubewright_blueprint_resource" "web" { wait = false }`)
	w.Apply()
	require.Equal(t, 3, w.State("site").Attributes.ReadyReplicas)
	w.Eventually(func() error {
		if len(w.List("Pod", "app=site")) == 0 {
			return fmt.Errorf("%s has no pod", w.Namespace)
		}
		return nil
	})
	pod := "Pod/" + w.List("Pod", "app=site")[0].GetName()
	w.AwaitField(pod, `.status.conditions[?(@.type=="PodScheduled")].status`, "True")
	w.Destroy()
	require.Empty(t, w.List("PersistentVolumeClaim", ""))
}
