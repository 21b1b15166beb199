package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestLocalVolume(t *testing.T) {
	const (
		pv            = "PersistentVolume/$NS"
		path          = "/mnt/it's $disk/data"
		showDirectory = "stat -c '%u:%g %a' /mnt/*/data; ls /mnt/*/data"
	)
	w, h := hostWorkspace(t, nil)
	w.SkipWithoutNodes()
	node := w.Nodes()[0]

	w.Create(classlessPVC("other"))
	writeLocalVolume(w, node, path, "")
	w.Run(0, "apply", "-auto-approve").Has("The host may not be the node")
	require.Equal(t, "472:0 750", h.Run(showDirectory))
	require.Contains(t, w.Field(pv, ".spec.nodeAffinity"),
		`"key":"kubernetes.io/hostname","operator":"In","values":["`+node+`"]`)
	w.Create(classlessPVC("data"))
	w.AwaitField("PersistentVolumeClaim/data", ".spec.volumeName", w.Namespace)
	require.Equal(t, "Pending", w.Field("PersistentVolumeClaim/other", ".status.phase"))

	requireImportKeeps(t, w, "kubewright_local_volume.data", "$NS", pv)
	// An import guesses that the host has the node's name.
	w.ProviderWith(fmt.Sprintf("hosts = { h = %[1]s, %[2]q = %[1]s }", h.Settings(""), node))
	requireGeneratedConfigPlansEmpty(t, w, "kubewright_local_volume.data", "$NS")

	writeLocalVolume(w, node, "/mnt/other", "")
	w.PlanFails().Has("would point at another directory", "allow_data_loss")

	h.Run("cd /mnt/*/data; touch kept; chmod 2777 .")
	w.Delete("PersistentVolumeClaim/data")
	w.AwaitField(pv, ".status.phase", "Released")
	writeLocalVolume(w, node, path, "create = true")
	w.Run(0, "apply", "-auto-approve").Has("still refers to a deleted PVC", "directory /mnt/it's", "0 destroyed")
	require.Equal(t, "Bound", w.Field("PersistentVolumeClaim/data", ".status.phase"))

	w.Destroy()
	require.Nil(t, w.Get(pv))
	require.Equal(t, "472:0 750\nkept", h.Run(showDirectory))
}

// writeLocalVolume writes the volume $NS, which is reserved for the PVC "data".
func writeLocalVolume(w *acctest.Workspace, node, path, pvcArguments string) {
	w.WriteResource("local_volume", "data", fmt.Sprintf(`
		name     = "$NS"
		host     = "h"
		node     = %q
		path     = %q
		owner    = "472:0"
		mode     = "750"
		capacity = "1Gi"
		claim    = { name = "data", namespace = "$NS", %s }`, node, path, pvcArguments))
}

func classlessPVC(name string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ` + name + `},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
}
