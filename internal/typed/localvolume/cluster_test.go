package localvolume_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

const (
	pv  = "PersistentVolume/$NS"
	pvc = "PersistentVolumeClaim/data"
)

type volumeResource = enginetest.Typed[localvolume.Facts, localvolume.Status]

// newResource returns a resource whose host reports success for every script.
func newResource(t *testing.T) (*volumeResource, *localvolume.Volume) {
	r := &volumeResource{Resource: enginetest.New(t)}
	r.SkipWithoutNodes()
	h := sshtest.NewHost(t, "h", sshtest.Fake(func(string) sshtest.Reply { return sshtest.Reply{} }))
	r.Hosts = func(string) (*remote.Host, error) { return h, nil }
	return r, &localvolume.Volume{
		Meta:         typed.Meta{Name: r.Namespace},
		Host:         "h",
		Node:         r.Nodes()[0],
		Path:         "/mnt/data",
		Capacity:     "1Gi",
		StorageClass: r.Namespace,
	}
}

func TestManagedPVCIsBoundAgainAndKeepsItsRequest(t *testing.T) {
	r, v := newResource(t)
	v.PVC = &localvolume.PVC{PVCName: typed.PVCName{Namespace: r.Namespace, Name: "data"}, Create: true}
	r.Apply(v)
	require.Equal(t, localvolume.Status("Bound"), r.Status)

	r.Delete(pvc)
	r.AwaitField(pv, ".status.phase", "Released")
	r.Refresh(v).Has("it still refers to a deleted PVC")
	r.Apply(v)
	require.Equal(t, "Bound", r.Field(pvc, ".status.phase"))

	uids := []string{r.UID(pv), r.UID(pvc)}
	v.Capacity = "2Gi"
	r.Apply(v)
	require.Equal(t, uids, []string{r.UID(pv), r.UID(pvc)})
	require.Equal(t, "2Gi", r.Field(pv, ".spec.capacity.storage"))
	require.Equal(t, "1Gi", r.Field(pvc, ".spec.resources.requests.storage"))

	r.Destroy(v)
	require.Nil(t, r.Get(pv))
	require.Nil(t, r.Get(pvc))
}

func TestVolumeStaysWithThePVCThatBoundIt(t *testing.T) {
	r, v := newResource(t)
	r.Apply(v)
	r.Create(acctest.PVC("data", "$NS"))
	r.AwaitField(pvc, ".status.phase", "Bound")
	r.TryDestroy(v).FailedWith("nothing was deleted", "is bound to PersistentVolumeClaim/$NS/data")

	v.PVC = &localvolume.PVC{PVCName: typed.PVCName{Namespace: r.Namespace, Name: "other"}}
	r.TryApply(v).FailedWith("holds the data of PersistentVolumeClaim/$NS/data", "allow_data_loss")
	require.Equal(t, "data", r.Field(pv, ".spec.claimRef.name"))
}
