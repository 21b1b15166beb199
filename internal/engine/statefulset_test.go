package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const db = "StatefulSet/db"

func dbWith(templateName, size string) string {
	return acctest.StatefulSet("db", 2, acctest.VolumeClaimTemplate(templateName, "$NS", size))
}

// runningStatefulSet applies a StatefulSet with two pods. The returned function checks that those pods and
// their PVCs still exist.
func runningStatefulSet(t *testing.T, expandable bool, moreSpec string) (*enginetest.Resource, func()) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	r.Create(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS},
		provisioner: kubernetes.io/no-provisioner, allowVolumeExpansion: %t}`, expandable))
	for i := range 4 {
		r.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS-%d},
			spec: {storageClassName: $NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
			hostPath: {path: /never-mounted}}}`, i))
	}
	r.Apply(dbWith("data", "1Gi") + moreSpec)
	uids := map[string]string{}
	for _, name := range []string{"Pod/db-0", "Pod/db-1", pvc + "-db-0", pvc + "-db-1"} {
		uids[name] = r.UID(name)
	}
	return r, func() {
		t.Helper()
		for name, uid := range uids {
			requireIntact(t, r, name, uid)
		}
	}
}

func TestLabelInAPVCTemplateKeepsThePods(t *testing.T) {
	const deletesPVCs = "\n  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
	r, requireAllIntact := runningStatefulSet(t, false, deletesPVCs)
	r.Apply(dbWith("data, labels: {version: b}", "1Gi") + deletesPVCs).Has("keep their pods and PVCs")
	requireAllIntact()
	require.Equal(t, "b", r.Field(db, ".spec.volumeClaimTemplates[0].metadata.labels.version"))
	require.Equal(t, r.UID(db), r.Field("Pod/db-1", ".metadata.ownerReferences[0].uid"))
}

func TestLargerPVCTemplateExpandsThePVCs(t *testing.T) {
	r, requireAllIntact := runningStatefulSet(t, true, "")
	r.Apply(dbWith("data", "2Gi"))
	requireAllIntact()
	require.Equal(t, "2Gi", r.Field(pvc+"-db-0", ".spec.resources.requests.storage"))
	require.Equal(t, "2Gi", r.Field(pvc+"-db-1", ".spec.resources.requests.storage"))
}

func TestLargerPVCTemplateIsRefusedIfTheClassCannotExpand(t *testing.T) {
	r, requireAllIntact := runningStatefulSet(t, false, "")
	uid := r.UID(db)
	r.TryApply(dbWith("data", "2Gi")).
		FailedWith("PersistentVolumeClaim/$NS/data-db-0 cannot grow", "allowVolumeExpansion")
	requireAllIntact()
	requireIntact(t, r, db, uid)
}

func TestRenamedPVCTemplateNeedsAllowDataLoss(t *testing.T) {
	r, _ := runningStatefulSet(t, false, "")
	uid := r.UID(pvc + "-db-1")
	r.TryPlan(dbWith("other", "1Gi")).
		FailedWith("rename or remove the volumeClaimTemplate data of StatefulSet.apps/$NS/db", "allow_data_loss")

	r.AllowDataLoss = true
	r.Apply(dbWith("other", "1Gi"))
	requireIntact(t, r, pvc+"-db-1", uid)
	const mounted = `.spec.volumes[?(@.name=="other")].persistentVolumeClaim.claimName`
	require.Equal(t, "other-db-1", r.Field("Pod/db-1", mounted))
}

func TestKillDuringRecreationKeepsTheReplicasOfAnAutoscaler(t *testing.T) {
	r, requireAllIntact := runningStatefulSet(t, false, "")
	unscaled := func(templateName string) string {
		return strings.Replace(dbWith(templateName, "1Gi"), "  replicas: 2\n", "", 1)
	}
	r.Edit(db, "{spec: {replicas: 3}}")
	r.Edit(db, "{spec: {replicas: 2}}")
	r.Apply(unscaled("data"))

	relabelled := unscaled("data, labels: {version: b}")
	r.KillAt(func(request *http.Request) bool { return request.Method == http.MethodDelete }, relabelled)
	r.AwaitGone(db)
	r.Apply(relabelled)
	require.Equal(t, "2", r.Field(db, ".spec.replicas"))
	requireAllIntact()
}
