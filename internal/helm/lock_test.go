package helm_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// gated is a chart that never becomes ready if the value "key" is set.
var gated = chartOf(settings, `{{ if .Values.key }}{apiVersion: v1, kind: Pod, metadata: {name: gate},
  spec: {schedulingGates: [{name: kubewright.io/test}], containers: [{name: app, image: app}]}}{{ end }}`)

// longerThanSilence is enough time to mistake a running operation for a dead one.
const longerThanSilence = heartbeat.Timeout + 3*time.Second

func (r *testRelease) status() string {
	var status struct{ Info struct{ Status string } }
	require.NoError(r.t, json.Unmarshal([]byte(r.CLI.Helm("status", "test", "-o", "json").Text), &status))
	return status.Info.Status
}

// startHelmUpgrade returns a helm CLI process that holds the lock until it is killed.
func (r *testRelease) startHelmUpgrade() *exec.Cmd {
	upgrade := r.CLI.HelmCommand("upgrade", "test", "./app", "--set", "key=theirs", "--wait")
	require.NoError(r.t, upgrade.Start())
	r.t.Cleanup(func() { _ = upgrade.Wait() })
	r.Await("Pod/gate")
	return upgrade
}

// startApply starts an apply that holds the lock until it is interrupted.
func (r *testRelease) startApply() (interrupt context.CancelFunc, done <-chan enginetest.Report) {
	r.SetKey("1")
	r.Context, interrupt = context.WithCancel(r.Context)
	report := make(chan enginetest.Report, 1)
	go func() { report <- r.TryApply() }()
	r.Await("Pod/gate")
	return interrupt, report
}

func TestRunningHelmCLIKeepsItsLock(t *testing.T) {
	r := newRelease(t, gated)
	r.Apply()
	r.startHelmUpgrade()
	r.Timeout = longerThanSilence
	r.TryApply().FailedWith("another operation is in progress", "revision 2 has been pending-upgrade")
	require.Equal(t, "pending-upgrade", r.status())
	r.CLI.Helm("rollback", "test", "1")
}

func TestTimeoutDuringARequestBlamesTheLock(t *testing.T) {
	r := newRelease(t, gated)
	r.Apply()
	r.startHelmUpgrade()
	r.SetKey("ours")
	var hasReadTheRevision atomic.Bool
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if hasReadTheRevision.Load() {
			<-request.Context().Done()
			return
		}
		next.ServeHTTP(w, request)
		hasReadTheRevision.Store(strings.Contains(request.URL.Query().Get("labelSelector"), "version=2"))
	})
	_, _, err := helm.Apply(r.Context, 5*time.Second, r.Engine(), r.spec(), helm.Prior{Inventory: r.Inventory})
	require.ErrorContains(t, err, "another operation is in progress")
}

func TestRunningApplyKeepsItsLockUntilItIsInterrupted(t *testing.T) {
	first := newRelease(t, gated)
	first.Spec.Atomic = true
	second := first.Another(gated)
	interrupt, done := first.startApply()

	second.Timeout = longerThanSilence
	second.TryApply().FailedWith("another operation is in progress")
	require.Equal(t, "pending-install", second.status())

	interrupt()
	(<-done).FailedWith("nothing was undone, because the apply was interrupted")
	require.Equal(t, "failed", second.status())
}

func TestApplyStopsIfItLosesItsLock(t *testing.T) {
	r := newRelease(t, gated)
	interrupt, done := r.startApply()
	defer interrupt()
	r.Edit("Secret/sh.helm.release.v1.test.v1", "{metadata: {labels: {status: failed}}}")
	(<-done).FailedWith("another operation has taken over the release")
}

func TestStaleLockOfAKilledHelmCLIIsRemoved(t *testing.T) {
	r := newRelease(t, gated)
	r.Apply()
	upgrade := r.startHelmUpgrade()
	require.NoError(t, upgrade.Process.Kill())
	require.ErrorContains(t, upgrade.Wait(), "killed")

	history := storage.Init(driver.NewSecrets(corev1.NewForConfigOrDie(r.Config).Secrets(r.Namespace)))
	pending, err := history.Get("test", 2)
	require.NoError(t, err)
	pending.Info.LastDeployed = pending.Info.LastDeployed.Add(-time.Hour)
	require.NoError(t, history.Update(pending))

	report := r.Apply().Has("revision 2 is pending-upgrade", "Recovered a release")
	r.requirePlanned(report, "delete Pod/$NS/gate")
	require.Nil(t, r.Get("Pod/gate"))
}
