package vmsnapshot_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/vmdrain"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/vmmigration"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/vmsnapshot"
)

const (
	theVM       = "VirtualMachine/vm"
	theInstance = "VirtualMachineInstance/vm"
	theSnapshot = "VirtualMachineSnapshot/before"
	pvcKind     = "PersistentVolumeClaim"
	firmware    = ".spec.template.spec.domain.firmware"
)

type snapshotResource = enginetest.Typed[vmsnapshot.Facts, vmsnapshot.Status]

// scene is a VM and its snapshot "before". Neither has been applied.
type scene struct {
	*snapshotResource
	t          *testing.T
	snapshot   *vmsnapshot.Snapshot
	vmResource *enginetest.Typed[kubevirt.Facts, kubevirt.Status]
	vm         *kubevirt.VM
}

func TestWithKubeVirt(t *testing.T) {
	t.Parallel()
	standin.SkipWithRealOperators(t)
	cluster := acctest.SharedCluster(t)
	standin.KubeVirt.Run(t, cluster)
	standin.SnapshotsAndMigrations.Run(t, cluster.For(t))
	for name, test := range map[string]func(*testing.T, *scene){
		"outlives its VM":        testOutlivesVM,
		"never taken again":      testNeverTakenAgain,
		"disk left out":          testDiskLeftOut,
		"failed attempt":         testFailedAttempt,
		"frozen guest":           testFrozenGuest,
		"restore":                testRestore,
		"restore changed VM":     testRestoreChangedVM,
		"restore recreated VM":   testRestoreRecreatedVM,
		"restore recreated disk": testRestoreRecreatedDisk,
		"restore removed disk":   testRestoreRemovedDisk,
		"TPM stays in snapshot":  testTPMStaysInSnapshot,
		"restore TPM":            testRestoreTPM,
		"restore refused":        testRestoreRefused,
		"restore without volume": testRestoreWithoutVolume,
		"restore killed":         testRestoreKilled,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newScene(t, cluster.For(t)))
		})
	}
}

func newScene(t *testing.T, cluster *acctest.Cluster) *scene {
	s := &scene{t: t, snapshotResource: &snapshotResource{Resource: enginetest.On(t, cluster)}}
	s.snapshot = &vmsnapshot.Snapshot{Meta: typed.Meta{Namespace: s.Namespace, Name: "before"}, VM: "vm"}
	s.vmResource = &enginetest.Typed[kubevirt.Facts, kubevirt.Status]{Resource: s.Another()}
	s.vm = &kubevirt.VM{
		Meta:      typed.Meta{Namespace: s.Namespace, Name: "vm"},
		Cores:     1,
		Memory:    resource.MustParse("1Gi"),
		Disks:     []kubevirt.Disk{disk("root", standin.SnapshotClass)},
		CloudInit: &kubevirt.CloudInit{User: "someone"},
		Running:   true,
	}
	return s
}

func disk(name, class string) kubevirt.Disk {
	return kubevirt.Disk{Name: name, Capacity: resource.MustParse("1Gi"), Origin: kubevirt.Origin{StorageClass: class}}
}

func (s *scene) applyVM() { s.vmResource.Apply(s.vm) }

func (s *scene) volumeOf(pvc string) string {
	s.AwaitField(pvcKind+"/"+pvc, ".status.phase", "Bound")
	return "PersistentVolume/" + s.Field(pvcKind+"/"+pvc, ".spec.volumeName")
}

func (s *scene) write(pvc, data string) {
	s.Edit(s.volumeOf(pvc), fmt.Sprintf("{metadata: {annotations: {%s: %s}}}", standin.DataAnnotation, data))
}

func (s *scene) read(pvc string) string {
	return s.Get(s.volumeOf(pvc)).GetAnnotations()[standin.DataAnnotation]
}

// saveThenChange takes the snapshot while the PVCs hold "old", and then writes "new" to them.
func (s *scene) saveThenChange(pvcs ...string) {
	s.applyVM()
	for _, pvc := range pvcs {
		s.write(pvc, "old")
	}
	s.Apply(s.snapshot)
	for _, pvc := range pvcs {
		s.write(pvc, "new")
	}
}

func (s *scene) restore(snapshot string) enginetest.Report {
	ctx, cancel := context.WithTimeout(s.Context, s.Timeout)
	defer cancel()
	scope := &typed.Scope{Engine: s.Engine(), Policy: engine.Policy{Wait: true}}
	report := s.NewReport()
	report.Err = vmsnapshot.Restore(ctx, scope, s.vm.Meta, snapshot)
	report.Warnings = scope.Warnings
	return report
}

// interruptWhen runs a command, and presses Ctrl-C once await has returned.
func (s *scene) interruptWhen(await func(), command func() enginetest.Report) enginetest.Report {
	ctx, interrupt := context.WithCancel(s.t.Context())
	defer interrupt()
	s.Context = ctx
	reports := make(chan enginetest.Report, 1)
	go func() { reports <- command() }()
	await()
	interrupt()
	report := <-reports
	s.Context = s.t.Context()
	return report
}

func (s *scene) requireEmptyPlan() {
	s.t.Helper()
	require.Empty(s.t, s.vmResource.Refresh(s.vm).Drift)
	require.Empty(s.t, s.vmResource.TryPlan(s.vm).Succeeded().Warnings)
}

func (s *scene) pvcs(infix string) (names []string) {
	for _, pvc := range s.List(pvcKind, "") {
		if strings.Contains(pvc.GetName(), infix) {
			names = append(names, pvc.GetName())
		}
	}
	return names
}

func testOutlivesVM(t *testing.T, s *scene) {
	s.vm.Disks = append(s.vm.Disks, kubevirt.Disk{Name: "scratch", ContainerDisk: "guest.test/tiny"})
	s.applyVM()
	s.Apply(s.snapshot)
	taken := s.Status
	require.NotEmpty(t, taken.CreatedAt)
	require.Equal(t, vmsnapshot.Status{
		Ready:       true,
		CreatedAt:   taken.CreatedAt,
		Disks:       []string{"root"},
		Indications: []string{"NoGuestAgent", "Online"},
	}, taken)
	uid := s.UID(theSnapshot)

	s.vmResource.Destroy(s.vm)
	s.snapshot.Labels = map[string]string{"kept": "true"}
	s.Apply(s.snapshot)
	require.Equal(t, taken, s.Status)

	s.AllowDataLoss = true
	s.snapshot.Overrides = typed.Fields{"spec": typed.Fields{"failureDeadline": "1h"}}
	s.TryApply(s.snapshot).FailedWith("immutable")
	require.Equal(t, uid, s.UID(theSnapshot))
	s.Destroy(s.snapshot)
	require.Nil(t, s.Get(theSnapshot))
}

func testNeverTakenAgain(t *testing.T, s *scene) {
	s.applyVM()
	s.Apply(s.snapshot)
	s.AllowDataLoss = true
	s.IfExists = ownership.IfExistsAdopt

	s.Delete("VolumeSnapshot/" + s.List("VolumeSnapshot", "")[0].GetName())
	s.AwaitField(theSnapshot, ".status.readyToUse", "false")
	s.Refresh(s.snapshot).Has("it has lost a disk")
	require.False(t, s.Status.Ready)
	s.TryApply(s.snapshot).FailedWith("cannot be restored", "-replace")
	require.NotNil(t, s.Get(theSnapshot))

	s.Delete(theSnapshot)
	s.AwaitGone(theSnapshot)
	s.TryApply(s.snapshot).FailedWith("has been deleted", "of a later time", "-replace")
	s.Refresh(s.snapshot).Has("missing")
	s.TryPlan(s.snapshot).FailedWith("has been deleted")
	changes := s.TryApplyPlanned(s.snapshot).FailedWith("has been deleted").Changes
	require.Empty(t, changes.Objects)
	require.Contains(t, changes.String(), "is not taken again")
	require.Nil(t, s.Get(theSnapshot))

	s.Create(foreignSnapshot)
	for range 2 {
		s.Refresh(s.snapshot)
		s.TryApply(s.snapshot).FailedWith("another snapshot has its name")
	}
}

const foreignSnapshot = `{apiVersion: snapshot.kubevirt.io/v1beta1, kind: VirtualMachineSnapshot,
	metadata: {name: before}, spec: {source: {apiGroup: kubevirt.io, kind: VirtualMachine, name: vm}}}`

func testDiskLeftOut(t *testing.T, s *scene) {
	s.vm.Disks = append(s.vm.Disks, disk("data", standin.DiskClass))
	s.applyVM()
	// KubeVirt says which disks it can save some time after it has found their PVCs.
	s.AwaitField(theVM, `.status.volumeSnapshotStatuses[?(@.name=="root")].enabled`, "true")
	require.Eventually(t, func() bool {
		return strings.Contains(s.Field(theVM, ".status.volumeSnapshotStatuses"), "No VolumeSnapshotClass")
	}, time.Minute, 100*time.Millisecond)
	s.TryPlan(s.snapshot).FailedWith("data: No VolumeSnapshotClass", standin.DiskClass, "move the disk").
		Has("the apply would fail").Lacks("root:", "cloudinit")

	// KubeVirt's answer to the preflight can be out of date.
	s.TryApply(unchecked{s.snapshot}).FailedWith("left out these disks: data", "VolumeSnapshotClass")
	require.Nil(t, s.Get(theSnapshot))

	s.Create(foreignSnapshot)
	s.AwaitField(theSnapshot, ".status.readyToUse", "true")
	s.IfExists = ownership.IfExistsAdopt
	s.TryApply(s.snapshot).FailedWith("left out these disks: data")
	s.restore("before").FailedWith("left out these disks: data", "have not been changed")
	require.Empty(t, s.Get(theSnapshot).GetLabels(), "someone else's snapshot is left alone")
}

type unchecked struct{ *vmsnapshot.Snapshot }

func (unchecked) Preflight(context.Context, *typed.Scope) (vmsnapshot.Facts, error) {
	return vmsnapshot.Facts{}, nil
}

func testFrozenGuest(t *testing.T, s *scene) {
	s.Create(acctest.PVC("late", standin.SnapshotClass+", volumeName: absent"))
	s.vm.Disks = append(s.vm.Disks, kubevirt.Disk{Name: "late", PVC: "late"})
	s.applyVM()
	freeze := func() {
		s.AwaitField(theSnapshot, ".status.phase", "InProgress")
		s.Edit(theInstance, "{status: {fsFreezeStatus: frozen}}")
	}
	s.interruptWhen(freeze, func() enginetest.Report { return s.TryApply(s.snapshot) }).
		FailedWith("is deleted again, because it kept the guest's filesystems frozen")
	require.Nil(t, s.Get(theSnapshot))
}

func testFailedAttempt(t *testing.T, s *scene) {
	// KubeVirt waits for this PVC, which never binds.
	s.Create(acctest.PVC("late", standin.SnapshotClass+", volumeName: absent"))
	s.vm.Disks = append(s.vm.Disks, kubevirt.Disk{Name: "late", PVC: "late"})
	s.applyVM()
	s.snapshot.Overrides = typed.Fields{"spec": typed.Fields{"failureDeadline": "1s"}}
	s.TryApply(s.snapshot).FailedWith("it failed: snapshot deadline exceeded", "apply again").
		Lacks("no state was saved")
	require.Nil(t, s.Get(theSnapshot))

	s.snapshot.Overrides = nil
	s.interruptWhen(func() { s.AwaitField(theSnapshot, ".status.phase", "InProgress") }, func() enginetest.Report {
		return s.TryApply(s.snapshot)
	}).FailedWith("no state was saved", "until these disks have bound PVCs: late")
	s.EditStatus(theSnapshot, "{phase: Failed}")
	failed := s.UID(theSnapshot)

	s.vm.Disks = s.vm.Disks[:1]
	s.applyVM()
	s.Apply(s.snapshot)
	require.NotEqual(t, failed, s.UID(theSnapshot))
	require.True(t, s.Status.Ready)
}

func testRestore(t *testing.T, s *scene) {
	s.saveThenChange("vm-root")
	spec := s.Field(theVM, ".spec")
	instance := s.UID(theInstance)
	first := s.volumeOf("vm-root")
	s.restore("before").Succeeded()
	require.Equal(t, "old", s.read("vm-root"))
	require.NotEqual(t, instance, s.UID(theInstance))
	require.Equal(t, "Running", s.Field(theInstance, ".status.phase"))
	require.Equal(t, spec, s.Field(theVM, ".spec"))
	s.requireEmptyPlan()

	s.vm.Memory = resource.MustParse("2Gi")
	s.applyVM()
	require.Equal(t, "old", s.read("vm-root"))

	// The first volume holds the snapshot, so it stays. The second holds none.
	s.write("vm-root", "newer")
	second := s.volumeOf("vm-root")
	s.restore("before").Succeeded()
	require.Equal(t, "old", s.read("vm-root"))
	s.AwaitGone(second)
	require.Empty(t, s.pvcs("-restore-"))
	previous := s.pvcs("-previous-")
	require.Len(t, previous, 1)
	require.Equal(t, "new", s.read(previous[0]))

	s.Destroy(s.snapshot)
	s.AwaitGone(first)
	require.Equal(t, "old", s.read("vm-root"))
	s.vmResource.Destroy(s.vm)
	require.Empty(t, s.pvcs(""))
}

func testRestoreChangedVM(t *testing.T, s *scene) {
	s.vm.Disks = append(s.vm.Disks, disk("dropped", standin.SnapshotClass))
	s.vm.Networks = []kubevirt.Network{{Name: "pod", MAC: "02:00:00:00:00:01"}}
	s.saveThenChange("vm-root")
	s.vm.Disks[0].Capacity = resource.MustParse("2Gi")
	s.vm.Disks[1] = disk("added", standin.SnapshotClass)
	s.vm.Memory = resource.MustParse("2Gi")
	s.vm.CloudInit.User = "another"
	s.vm.Networks[0].MAC = "02:00:00:00:00:02"
	s.vm.Running = false
	s.vmResource.AllowDataLoss = true
	s.applyVM()
	s.write("vm-added", "new")
	size := s.Field(pvcKind+"/vm-root", ".status.capacity.storage")

	s.restore("before").Succeeded().Has("dropped is not restored", "added is not restored", "02:00:00:00:00:01")
	require.Equal(t, "old", s.read("vm-root"))
	require.Equal(t, "new", s.read("vm-added"))
	require.Equal(t, size, s.Field(pvcKind+"/vm-root", ".status.capacity.storage"))
	require.Equal(t, "Halted", s.Field(theVM, ".spec.runStrategy"))
	s.requireEmptyPlan()
}

func testRestoreRecreatedVM(t *testing.T, s *scene) {
	s.saveThenChange("vm-root")
	identity := s.Field(theVM, firmware)
	s.vmResource.Destroy(s.vm).Has("stays for its snapshots")
	s.restore("before").FailedWith("/vm does not exist")
	s.applyVM()
	require.NotEqual(t, identity, s.Field(theVM, firmware))

	s.restore("before").Succeeded()
	s.requireEmptyPlan()
	s.vm.Memory = resource.MustParse("2Gi")
	s.applyVM()
	require.Equal(t, "old", s.read("vm-root"))
	require.Equal(t, identity, s.Field(theVM, firmware))
}

func testRestoreRecreatedDisk(t *testing.T, s *scene) {
	s.saveThenChange("vm-root")
	s.vm.Disks[0].ImageURL = "http://images.test/next"
	s.vmResource.AllowDataLoss = true
	s.applyVM()
	require.Empty(t, s.read("vm-root"))
	s.restore("before").Succeeded()
	require.Equal(t, "old", s.read("vm-root"))
	s.requireEmptyPlan()
}

func testRestoreRemovedDisk(t *testing.T, s *scene) {
	s.vm.Disks = append(s.vm.Disks, disk("data", standin.SnapshotClass))
	s.saveThenChange("vm-data")
	volume := s.volumeOf("vm-data")
	disks := s.vm.Disks
	s.vm.Disks = disks[:1]
	s.vmResource.AllowDataLoss = true
	s.vmResource.Apply(s.vm).Has("The volume of vm-data stays for its snapshots")
	s.AwaitGone(pvcKind + "/vm-data")

	s.vm.Disks = disks
	s.vm.RestartOnChange = true
	s.applyVM()
	s.restore("before").Succeeded()
	require.Equal(t, "old", s.read("vm-data"))
	s.Destroy(s.snapshot)
	s.AwaitGone(volume)
}

const state = "persistent-state-for-vm-abcde"

// addTPM puts the TPM's state on a ReadWriteOnce volume that can be saved.
func (s *scene) addTPM() {
	s.vm.TPM = true
	s.Create(acctest.PVC(state, standin.SnapshotClass))
	s.Edit(pvcKind+"/"+state, "{metadata: {labels: {persistent-state-for: vm}}}")
}

// KubeVirt itself deletes the state's PVC, after a migration and once the VM has no TPM.
func testTPMStaysInSnapshot(t *testing.T, s *scene) {
	const refusal = "That PVC is in a snapshot of the VM"
	s.addTPM()
	s.vm.Disks[0].AccessModes = "ReadWriteMany"
	s.vm.EvictionStrategy = "LiveMigrate"
	s.vmResource.Apply(s.vm).Lacks(refusal)
	s.saveThenChange(state)
	migrate := func() error {
		return vmmigration.Migrate(t.Context(), &typed.Scope{Engine: s.Engine()}, s.vm.Meta, "")
	}
	require.ErrorContains(t, migrate(), "a migration deletes the PVC "+state+". "+refusal)
	require.Empty(t, s.List("VirtualMachineInstanceMigration", ""))
	s.Edit(theInstance, "{status: {nodeName: $NS}}")
	require.ErrorContains(t, vmdrain.Prepare(t.Context(), s.RunWithKubectl, s.Namespace), refusal)
	s.vmResource.TryPlan(s.vm).Has("A drain may damage the snapshots", refusal)

	s.vm.TPM = false
	s.vmResource.AllowDataLoss = true
	s.vmResource.TryApply(s.vm).FailedWith("KubeVirt deletes the PVC "+state, refusal)

	s.Edit(s.volumeOf(state), "{spec: {persistentVolumeReclaimPolicy: Retain}}")
	require.NoError(t, migrate())
	s.vmResource.TryPlan(s.vm).Succeeded().Lacks(refusal)
	s.Edit(s.volumeOf(state), "{spec: {persistentVolumeReclaimPolicy: Delete}}")
}

func testRestoreTPM(t *testing.T, s *scene) {
	s.addTPM()
	s.saveThenChange("vm-root", state)
	require.Equal(t, []string{"root", "persistent-state"}, s.Status.Disks)
	s.restore("before").Succeeded()
	require.Equal(t, "old", s.read(state))
	labelled := s.List(pvcKind, "persistent-state-for=vm")
	require.Len(t, labelled, 1)
	require.Equal(t, state, labelled[0].GetName())
}

func testRestoreRefused(t *testing.T, s *scene) {
	s.saveThenChange("vm-root")
	instance := s.UID(theInstance)
	s.restore("absent").FailedWith("/absent does not exist")

	s.Create(strings.NewReplacer("before", "other", "name: vm", "name: other").Replace(foreignSnapshot))
	s.restore("other").FailedWith("is of the VM other")

	s.Create(`{apiVersion: v1, kind: Pod, metadata: {name: reader}, spec: {schedulerName: none,
		containers: [{name: c, image: c}], volumes: [{name: v, persistentVolumeClaim: {claimName: vm-root}}]}}`)
	s.restore("before").FailedWith("Pod/$NS/reader uses", "Delete that pod")

	s.ThroughProxy().Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/persistentvolumes/") {
			acctest.WriteAPIError(w, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	s.restore("before").FailedWith("permission to get and patch PersistentVolumes")
	require.Equal(t, []string{"vm-root"}, s.pvcs(""))
	require.Equal(t, instance, s.UID(theInstance))
}

// The storage keeps a snapshot inside its volume, so this snapshot says that it is ready, but cannot be restored.
func testRestoreWithoutVolume(t *testing.T, s *scene) {
	s.saveThenChange("vm-root")
	volume := s.volumeOf("vm-root")
	s.vmResource.Destroy(s.vm)
	s.Delete(pvcKind + "/" + s.pvcs("-previous-")[0])
	s.AwaitGone(volume)
	s.applyVM()
	s.write("vm-root", "new")
	instance := s.UID(theInstance)

	isStaged := func() error {
		if len(s.pvcs("-restore-")) == 0 {
			return errors.New("the restore has created no PVC")
		}
		return nil
	}
	s.interruptWhen(func() { s.Eventually(isStaged) }, func() enginetest.Report { return s.restore("before") }).
		FailedWith("vm-root-restore-", "have not been changed")
	require.Equal(t, "new", s.read("vm-root"))
	require.Equal(t, instance, s.UID(theInstance))
	s.requireEmptyPlan()

	staged := s.pvcs("-restore-")
	s.Destroy(s.snapshot)
	s.AwaitGone(pvcKind + "/" + staged[0])
}

// Each run is cut off after one more write than the last, so that the restore is killed at each of its steps.
func testRestoreKilled(t *testing.T, s *scene) {
	s.vm.Disks = append(s.vm.Disks, disk("data", standin.SnapshotClass))
	s.saveThenChange("vm-root", "vm-data")
	old := []string{s.volumeOf("vm-root"), s.volumeOf("vm-data")}
	var allowed atomic.Int64
	s.ThroughProxy().Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if acctest.IsWrite(r) && allowed.Add(-1) < 0 {
			acctest.WriteAPIError(w, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	killedWhileStopped := 0
	for writes := int64(1); ; writes++ {
		allowed.Store(writes)
		if s.Get(theVM).GetAnnotations()[kubevirt.RestoreAnnotation] != "" {
			killedWhileStopped++
			allowed.Store(int64(killedWhileStopped))
			s.vmResource.TryApply(s.vm).FailedWith("a restore of", "has not finished")
			require.Equal(t, "Halted", s.Field(theVM, ".spec.runStrategy"))
		}
		report := s.restore("before")
		for _, volume := range old {
			require.Equal(t, "new", s.Get(volume).GetAnnotations()[standin.DataAnnotation])
		}
		if report.Err == nil {
			break
		}
		require.Negative(t, allowed.Load(), report.Err)
	}
	require.Greater(t, killedWhileStopped, 3)
	require.Equal(t, "old", s.read("vm-root"))
	require.Equal(t, "old", s.read("vm-data"))
	require.Equal(t, "Running", s.Field(theInstance, ".status.phase"))
	require.Empty(t, s.pvcs("-restore-"))
	s.requireEmptyPlan()
}
