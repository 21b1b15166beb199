package jiva_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

const (
	jivaVolume = "JivaVolume/$NS"
	pvc        = "PersistentVolumeClaim/data"
)

// fixture is a volume resource. Its volume has 1Gi, one replica and a PVC.
type fixture struct {
	enginetest.Typed[jiva.Facts, jiva.Status]
	volume *jiva.Volume
}

func TestWithOperator(t *testing.T) {
	c := acctest.SharedCluster(t)
	c.SkipWithoutNodes()
	standin.Jiva.Run(t, c)
	// This Deployment shows the operator's version, as the chart's does.
	c.Create(strings.Replace(acctest.Deployment("jiva-operator", 0, "image: example.test/jiva-operator:3.6.0"),
		"{name: jiva-operator}", "{name: jiva-operator, labels: {openebs.io/version: 3.6.0}}", 1))
	for name, test := range map[string]func(*testing.T, *fixture){
		"lost replica":   testLostReplica,
		"cannot start":   testCannotStart,
		"existing class": testExistingClass,
		"version":        testVersion,
		"mounted":        testMounted,
		"lost node":      testLostNode,
		"ext3":           testExt3,
	} {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t)) })
	}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{}
	f.Resource = enginetest.New(t)
	f.volume = &jiva.Volume{
		Meta:         typed.Meta{Namespace: f.Namespace, Name: f.Namespace},
		Capacity:     1,
		Replicas:     1,
		ReplicaClass: "openebs-hostpath",
		Filesystem:   "ext4",
		PVC: &jiva.PVC{
			PVCName:      typed.PVCName{Namespace: f.Namespace, Name: "data"},
			StorageClass: jiva.ManagedClassName(f.Namespace),
		},
	}
	return f
}

// applyTimesOut applies the volume with a short timeout.
func (f *fixture) applyTimesOut(timeout time.Duration) enginetest.Report {
	defer func(usual time.Duration) { f.Timeout = usual }(f.Timeout)
	f.Timeout = timeout
	return f.TryApply(f.volume)
}

// mount creates the pod "user", and waits until its node has mounted the volume.
func (f *fixture) mount() {
	f.Create(`{apiVersion: v1, kind: Pod, metadata: {name: user}, spec: {terminationGracePeriodSeconds: 0,
		containers: [{name: app, image: "` + acctest.Image + `"}],
		volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}`)
	f.AwaitField(jivaVolume, ".spec.mountInfo.fsType", "ext4")
}

func testLostReplica(t *testing.T, f *fixture) {
	f.volume.Replicas = 3
	f.Apply(f.volume)
	uid := f.UID(jivaVolume)
	f.Edit(jivaVolume, "{metadata: {annotations: {"+standin.LostReplicas+": '1'}}}")
	f.AwaitField(jivaVolume, ".status.replicaCount", "2")
	require.Empty(t, f.Refresh(f.volume).Drift)
	require.EqualValues(t, 2, f.Status.ReadyReplicas)

	f.Edit(jivaVolume, "{metadata: {labels: {openebs.io/component: null}}}")
	f.Refresh(f.volume).Has("io/component was removed")
	f.volume.Overrides = typedtest.Fields(t, "{metadata: {labels: {extra: label}}}")
	f.Apply(f.volume)
	require.Equal(t, uid, f.UID(jivaVolume))
	wantLabels := map[string]string{"extra": "label", "openebs.io/component": "jiva-volume"}
	require.Subset(t, f.Get(jivaVolume).GetLabels(), wantLabels)

	f.volume.Overrides = nil
	f.volume.Replicas = 4
	f.applyTimesOut(3*time.Second).FailedWith("adding replica 4", "2 of 3 replicas are in sync")
	require.Equal(t, "3", f.Field(jivaVolume, ".spec.desiredReplicationFactor"))

	f.Delete(pvc)
	f.AwaitField("PersistentVolume/$NS", ".status.phase", "Released")
	f.volume.Replicas = 3
	f.Apply(f.volume)
	require.Equal(t, "Bound", f.Field(pvc, ".status.phase"))
}

func testCannotStart(t *testing.T, f *fixture) {
	f.volume.Replicas = 3
	f.volume.PVC = nil
	f.Another().Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: 0}}}")
	f.DeleteOnCleanup(jivaVolume)
	f.applyTimesOut(15*time.Second).FailedWith(
		"its phase is Syncing", "$NS-jiva-rep", "exceeded quota", "no StorageClass openebs-hostpath",
		"no state was saved",
	)
	require.Empty(t, f.Inventory.Owner)

	f.volume.Replicas = 2
	f.TryApply(f.volume).FailedWith("has 3 replicas, and cannot have fewer", "delete the JivaVolume")
	f.volume.Replicas = 3
	f.volume.Block = true
	f.TryApply(f.volume).FailedWith("has the access type mount")
	require.Equal(t, "mount", f.Field(jivaVolume, ".spec.accessType"))
}

func testExistingClass(_ *testing.T, f *fixture) {
	f.Create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, " +
		"provisioner: jiva.csi.openebs.io}")
	f.volume.PVC.StorageClass = f.Namespace
	f.Apply(f.volume)
	f.volume.Capacity = 2
	f.TryApply(f.volume).FailedWith("lacks allowVolumeExpansion: true")
	f.Delete(jivaVolume)
	f.TryApply(f.volume).FailedWith("PersistentVolume/$NS has another capacity, and no JivaVolume behind it")
}

func testExt3(_ *testing.T, f *fixture) {
	f.volume.Filesystem = "ext3"
	f.Apply(f.volume)
	f.volume.Capacity = 2
	f.TryPlan(f.volume).Has("filesystem will not grow", "resize2fs")
}

func testVersion(t *testing.T, f *fixture) {
	withPVC := *f.volume
	f.volume.PVC = nil
	f.volume.PinnedVersion = "3.5.0"
	f.applyTimesOut(4*time.Second).FailedWith("is not version 3.5.0", "operator_version", "no state was saved")
	require.Empty(t, f.Inventory.Owner)
	uid := f.UID(jivaVolume)
	f.volume.PinnedVersion = ""
	f.Apply(f.volume)
	require.Equal(t, uid, f.UID(jivaVolume))

	// A volume looks like this after an upgrade of the operator.
	f.Edit(jivaVolume, "{versionDetails: {desired: 3.5.0, status: {current: 3.5.0}}}")
	f.Refresh(f.volume).Has("the operator 3.6.0 ignores it, because it names version 3.5.0")
	f.Apply(&withPVC)
	f.AwaitField(jivaVolume, ".versionDetails.status.current", "3.6.0")
}

func testMounted(t *testing.T, f *fixture) {
	f.Apply(f.volume)
	inOtherNamespace := *f.volume
	inOtherNamespace.Namespace = "default"
	f.TryPlan(&inOtherNamespace).FailedWith("JivaVolume.openebs.io/$NS/$NS has the same name")

	f.mount()
	require.Empty(t, f.Refresh(f.volume).Drift)
	f.volume.Capacity = 2
	f.Apply(f.volume)
	f.AwaitField(pvc, ".status.capacity.storage", "2Gi")
	require.Empty(t, f.Refresh(f.volume).Drift)

	f.TryDestroy(f.volume).FailedWith("nothing was deleted", "is mounted by Pod/$NS/user")
	require.Nil(t, f.Get(pvc).GetDeletionTimestamp())
	f.Delete("Pod/user")
	require.Empty(t, f.Destroy(f.volume).Warnings)
	require.Nil(t, f.Get(jivaVolume))
}

func testLostNode(t *testing.T, f *fixture) {
	// The garbage collector can take half a minute to notice a new CRD, which is more than the last destroy has.
	f.Apply(f.volume)
	f.Destroy(f.volume)

	f.Apply(f.volume)
	f.mount()
	node := f.Field("Pod/user", ".spec.nodeName")
	f.Edit(jivaVolume, "{metadata: {annotations: {"+standin.LostNode+": 'true'}}}")
	f.Delete("Pod/user")

	// What the driver wrote at the mount outlives an update.
	f.volume.Overrides = typedtest.Fields(t, "{metadata: {labels: {extra: label}}}")
	f.Apply(f.volume)

	f.Timeout = 20 * time.Second
	f.Destroy(f.volume).Has("the node "+node+" has not reported", "--targetname iqn.2016-09.com.openebs.jiva:$NS")
	require.Nil(t, f.Get(jivaVolume))
}
