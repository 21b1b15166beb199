package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func usingConfig(name string) string {
	return acctest.Deployment("web", 1, image+", envFrom: [{configMapRef: {name: "+name+"}}]")
}

func TestFailedRolloutPrunesNothingAndCanRecover(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	r.Apply(acctest.ConfigMap("old", "1"), usingConfig("old"))

	broken := usingConfig("new") + "\n  progressDeadlineSeconds: 1"
	r.TryApply(broken).FailedWith("Progress deadline exceeded").Has("stay until an apply succeeds", "ConfigMap/$NS/old")
	require.NotNil(t, r.Get("ConfigMap/old"))

	// The deadline may pass before the controller counts the new pod, which is progress and starts it again.
	r.AwaitField(web, ".status.replicas", "2")
	r.AwaitField(web, `.status.conditions[?(@.type=="Progressing")].reason`, "ProgressDeadlineExceeded")

	// The Deployment does not change, so the wait begins with the failure in its status.
	r.Apply(acctest.ConfigMap("new", "1"), broken)
	require.Nil(t, r.Get("ConfigMap/old"))
}

func TestDestroyFindsWhatAFailedWaitLeft(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	r.Apply(acctest.ConfigMap("old", "1"))
	r.TryApply(acctest.ConfigMap("new", "1"), acctest.Job("once", "false", "")).FailedWith("BackoffLimitExceeded")
	require.NotNil(t, r.Get("ConfigMap/old"))
	r.Destroy()
	require.Empty(t, r.List("ConfigMap", "kubewright.io/owner"))
}

func nodePortService(name, spec, port string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s},
		spec: {type: NodePort, %s ports: [{port: 80, %s}]}}`, name, spec, port)
}

// allocate creates the Service old, and returns the fields that fix its cluster IP and its node port.
func allocate(r *enginetest.Resource, others ...string) (address, port string) {
	r.Apply(append(others, nodePortService("old", "", ""))...)
	return "clusterIP: " + r.Field("Service/old", ".spec.clusterIP") + ",",
		"nodePort: " + r.Field("Service/old", ".spec.ports[0].nodePort")
}

func TestRenamedServiceTakesOverItsAllocations(t *testing.T) {
	r := enginetest.New(t)
	address, port := allocate(r)
	uid := r.UID("Service/old")
	r.TryApply(nodePortService("new", "sessionAffinity: Typo,", port)).FailedWith("sessionAffinity")
	requireIntact(t, r, "Service/old", uid)

	r.Apply(nodePortService("new", address, port)).Lacks("would fail")
	require.Nil(t, r.Get("Service/old"))
	r.Apply(nodePortService("newer", address, ""))
	require.Nil(t, r.Get("Service/new"))
}

func TestNodePortMovesBetweenDeclaredServices(t *testing.T) {
	r := enginetest.New(t)
	_, port := allocate(r)
	r.Another().TryApply(nodePortService("other", "", port)).FailedWith("already allocated")
	r.Apply(nodePortService("a", "", port), strings.Replace(nodePortService("old", "", ""), "NodePort", "ClusterIP", 1))
	require.Equal(t, port, "nodePort: "+r.Field("Service/a", ".spec.ports[0].nodePort"))
}

func TestResumedCreateRenamesAService(t *testing.T) {
	r := enginetest.New(t)
	kept := []string{acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"), acctest.ConfigMap("c", "1")}
	r.KillAt(isWriteTo("/services/old"), append(kept, nodePortService("old", "", ""))...)
	r.Edit("ConfigMap/a", "{metadata: {labels: {kubewright.io/unfinished: replaced}}}")
	port := "nodePort: " + r.Field("Service/old", ".spec.ports[0].nodePort")
	r.Apply(append(kept, nodePortService("new", "", port))...).Has("were deleted unless they hold data")
	require.Nil(t, r.Get("Service/old"))
}

func isWriteTo(suffix string) func(*http.Request) bool {
	return func(request *http.Request) bool {
		return strings.HasSuffix(request.URL.Path, suffix) && !request.URL.Query().Has("dryRun")
	}
}

func TestKillAfterAnEarlyPruneOrphansNothing(t *testing.T) {
	r := enginetest.New(t)
	idle := acctest.Deployment("old", 0, image)
	_, port := allocate(r, idle)
	// The journal starts out on the old Service.
	r.KillAt(isWriteTo("/deployments/new"), nodePortService("new", "", port), acctest.Deployment("new", 0, image))
	require.Nil(t, r.Get("Service/old"))
	r.Destroy()
	require.Empty(t, r.List("Service", ""))
	require.Empty(t, r.List("Deployment", ""))
}

func TestRenamesWithinAQuota(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: '1', secrets: '1'}}}"
	r.Apply(quota, acctest.Secret("old", "1"), acctest.Deployment("old", 1, image))
	r.Apply(quota, acctest.Secret("new", "1"), acctest.Deployment("web", 1, image))
	require.Nil(t, r.Get("Secret/old"))
	require.Nil(t, r.Get("Deployment/old"))
}

func TestDeploymentWithinMaxUnavailableIsOnlyAWarning(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: '1'}}}"
	deployment := acctest.Deployment("web", 2, image) + "\n  strategy: {rollingUpdate: {maxUnavailable: 1}}"
	r.Apply(quota, deployment).Has("not fully ready", "Deployment.apps/$NS/web", "1/2")
}

func TestVolumeStaysWithItsClaim(t *testing.T) {
	const (
		name   = "PersistentVolume/$NS"
		volume = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS,
			accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /tmp}}}`
	)
	r := enginetest.New(t)
	r.DeleteOnCleanup(name)
	r.Apply(volume)
	claimant := r.Another()
	claimant.Apply(acctest.PVC("data", "$NS"))
	uid := r.UID(name)
	r.Destroy().Has("PersistentVolume/$NS is bound to PersistentVolumeClaim/$NS/data, which stays")
	requireIntact(t, r, name, uid)

	r.Apply(volume)
	claimant.Destroy()
	r.Destroy()
	require.Nil(t, r.Get(name))
}

func TestRenamedQuotaIsRaised(t *testing.T) {
	r := enginetest.New(t)
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: %s}, spec: {hard: {secrets: '%d'}}}"
	r.Apply(fmt.Sprintf(quota, "old", 1), acctest.Secret("a", "1"))
	r.Apply(fmt.Sprintf(quota, "new", 2), acctest.Secret("a", "1"), acctest.Secret("b", "1")).Lacks("would fail")
	require.Nil(t, r.Get("ResourceQuota/old"))
}

func TestFailedRenameKeepsAWorkloadOnASharedClaim(t *testing.T) {
	r := enginetest.New(t)
	r.Create(strings.Replace(acctest.PVC("nfs", "$NS"), "ReadWriteOnce", "ReadWriteMany", 1))
	mounting := func(name string) string {
		const volumes = "\n      volumes: [{name: data, persistentVolumeClaim: {claimName: nfs}}]"
		return acctest.Deployment(name, 0, image) + volumes
	}
	r.Apply(mounting("old"))
	r.Expectations = []engine.Expectation{{Rule: func(*unstructured.Unstructured) readiness.Result {
		return readiness.Result{State: readiness.Failed, Reason: "broken"}
	}}}
	r.TryApply(mounting("new")).FailedWith("broken")
	require.NotNil(t, r.Get("Deployment/old"))
}
