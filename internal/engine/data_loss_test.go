package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestPVCIsDeletedOnlyWithAllowDataLoss(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	r.Apply(acctest.PVC("data", "a"))
	uid := r.UID(pvc)

	for document, verb := range map[string]string{
		acctest.ConfigMap("c", "1"): "delete",
		acctest.PVC("renamed", "a"): "delete",
		acctest.PVC("data", "b"):    "recreate",
	} {
		r.TryPlan(document).FailedWith("this would "+verb+" PersistentVolumeClaim/$NS/data", "allow_data_loss")
	}

	// A rejection for a field that is not known to be immutable deletes nothing, even with the flag.
	r.AllowDataLoss = true
	r.TryApply(strings.Replace(acctest.PVC("data", "a"), "1Gi", "1Mi", 1)).FailedWith("Forbidden")
	requireIntact(t, r, pvc, uid)

	r.Apply(acctest.PVC("data", "b")).Has("immutable: .spec.storageClassName")
	require.NotEqual(t, uid, r.UID(pvc))

	r.AllowDataLoss = false
	r.Apply(acctest.PVC("data", "b"))
	r.Destroy()
	require.Nil(t, r.Get(pvc))
}

func TestRetentionPolicySetByOthersProtectsAStatefulSet(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.StatefulSet("db", 0, acctest.VolumeClaimTemplate("data", "a", "1Gi")))
	r.TryPlan(acctest.ConfigMap("c", "1")).Succeeded()
	r.Edit(db, "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
	r.TryPlan(acctest.ConfigMap("c", "1")).FailedWith("this would delete StatefulSet.apps/$NS/db")
}

func TestPruneSparesTheNamespaceOfDeclaredObjects(t *testing.T) {
	r := enginetest.New(t)
	r.DeleteOnCleanup("Namespace/$NS-own")
	inside := acctest.ConfigMap("c, namespace: $NS-own", "1")
	r.Apply(acctest.Namespace("$NS-own"), inside)
	r.AllowDataLoss = true
	r.Apply(inside).Has("Namespace/$NS-own holds ConfigMap/$NS-own/c")
	require.Equal(t, "Active", r.Field("Namespace/$NS-own", ".status.phase"))
}
