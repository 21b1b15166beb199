package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestLocalVolume(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	w.NeedsNodes()
	const volume, directory = "PersistentVolume/$NS", "stat -c '%u:%g %a' /mnt/*/data; ls /mnt/*/data"
	node := w.Nodes()[0]
	declare := func(path, arguments string) {
		w.Typed("local_volume", "data", fmt.Sprintf("name = \"$NS\"\nhost = \"h\"\nnode = %q\npath = %q\nowner = \"472:0\"\nmode = \"750\"\n%s", node, path, arguments))
	}
	const path, reserved = "/mnt/it's $disk/data", `claim = { name = "data", namespace = "$NS" }`
	claim := func(name string) string {
		return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + "}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	}
	w.Create(claim("other"))
	declare(path, "capacity = \"1Gi\"\n"+reserved)
	w.Apply().Has("The host may not be the node")
	require.Equal(t, "472:0 750", h.Run(directory))
	require.Contains(t, w.Field(volume, ".spec.nodeAffinity"), `"key":"kubernetes.io/hostname","operator":"In","values":["`+node+`"]`)
	w.Create(claim("data"))
	w.AwaitField("PersistentVolumeClaim/data", ".spec.volumeName", w.Namespace)
	require.Equal(t, "Pending", w.Field("PersistentVolumeClaim/other", ".status.phase"))
	w.PlanIsEmpty()
	w.Run(1, "destroy", "-auto-approve").Has("is bound to PersistentVolumeClaim/$NS/data")
	requireImportKeeps(t, w, "kubewright_local_volume.data", "$NS", volume)
	w.ProviderWith(fmt.Sprintf("hosts = { h = %[1]s, %[2]q = %[1]s }", h.Settings(""), node)) // An import guesses that the host has the node's name.
	requireGeneratedConfigPlansEmpty(t, w, "kubewright_local_volume.data", "$NS")

	declare("/mnt/other", "capacity = \"1Gi\"\n"+reserved)
	w.PlanFails().Has("would point at another directory", "allow_data_loss")

	h.Run("cd /mnt/*/data; touch kept; chmod 2777 .")
	w.Delete("PersistentVolumeClaim/data")
	w.AwaitField(volume, ".status.phase", "Released")
	const made = `claim = { name = "data", namespace = "$NS", create = true }`
	declare(path, "capacity = \"1Gi\"\n"+made)
	w.Apply().Has("still held for a claim that was deleted", "directory /mnt/it's")
	require.Equal(t, "Bound", w.Field("PersistentVolumeClaim/data", ".status.phase"))
	declare(path, "capacity = \"2Gi\"\n"+made)
	w.Apply().Has("0 destroyed")

	w.Destroy()
	require.Nil(t, w.Get(volume))
	require.Equal(t, "472:0 750\nkept", h.Run(directory))
}

func TestLocalVolumeStaysWithTheClaimThatTookIt(t *testing.T) {
	w, _ := hostWorkspace(t, nil)
	w.NeedsNodes()
	volume := fmt.Sprintf("name = \"$NS\"\nhost = \"h\"\nnode = %q\npath = \"/mnt/data\"\ncapacity = \"1Gi\"\nstorage_class = \"$NS\"\n", w.Nodes()[0])
	w.Typed("local_volume", "data", volume)
	w.Apply()
	w.Create(acctest.Claim("data", "$NS"))
	w.AwaitField(claim, ".status.phase", "Bound")
	w.Typed("local_volume", "data", volume+`claim = { name = "other", namespace = "$NS" }`)
	w.ApplyFails().Has("holds the data of PersistentVolumeClaim/$NS/data", "allow_data_loss")
	require.Equal(t, "data", w.Field("PersistentVolume/$NS", ".spec.claimRef.name"))
	w.Delete(claim)
}
