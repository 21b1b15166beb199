package acceptance

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const roleBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: added},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`

func TestKilledUpdateLeavesNoOrphan(t *testing.T) {
	kill := func(w *acctest.Workspace, at string, update ...string) {
		proxy := w.ThroughProxy()
		w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
		w.Apply()
		w.Blueprint("test", "", update...)
		signalAtWrite(w, proxy, at, syscall.SIGKILL)
		w.Await("RoleBinding/added")
		w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	}
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"reverted": func(t *testing.T, w *acctest.Workspace) {
			kill(w, "/added", acctest.ConfigMap("c", "1"), roleBinding)
			w.Apply().Has("$NS/added: left by an apply that was killed", `- "RoleBinding.rbac.authorization.k8s.io/$NS/added"`)
			require.Nil(t, w.Get("RoleBinding/added"))
		},
		"that repeats an earlier one": func(t *testing.T, w *acctest.Workspace) {
			for _, documents := range [][]string{{}, {roleBinding}} {
				w.Blueprint("test", "", append(documents, acctest.ConfigMap("c", "1"))...)
				w.Apply()
			}
			kill(w, "/added", acctest.ConfigMap("c", "1"), roleBinding)
			w.Apply()
			require.Nil(t, w.Get("RoleBinding/added"))
		},
		"that recreated the only other object": func(t *testing.T, w *acctest.Workspace) {
			job := func(command string) string { return acctest.Job("x", command, "suspend: true") }
			w.Blueprint("test", "", job("one"))
			w.Apply()
			uid := w.UID("Job/x")
			w.Blueprint("test", `wait_for = [{ object = "Job/x", path = ".status.never" }]`, job("two"), roleBinding)
			apply := w.Start("apply", "-auto-approve")
			w.AwaitField("Job/x", ".spec.template.spec.containers[0].command[2]", "two")
			apply.Signal(syscall.SIGKILL)
			apply.Wait()
			require.NotEqual(t, uid, w.UID("Job/x"))
			w.Blueprint("test", "", job("one"))
			w.Apply()
			require.Nil(t, w.Get("RoleBinding/added"))
		},
		"destroyed without a refresh": func(t *testing.T, w *acctest.Workspace) {
			kill(w, "/added", acctest.ConfigMap("c", "1"), roleBinding)
			w.Run(0, "destroy", "-auto-approve", "-refresh=false")
			require.Nil(t, w.Get("RoleBinding/added"))
		},
		"with too many objects to name": func(t *testing.T, w *acctest.Workspace) {
			kill(w, "/added", append(configMaps(120, "1"), acctest.ConfigMap("c", "1"), roleBinding)...)
			w.Apply()
			require.Nil(t, w.Get("RoleBinding/added"))
			require.Len(t, w.List("ConfigMap", "kubewright.io/owner"), 1)
		},
		"after all that state knew was pruned": func(t *testing.T, w *acctest.Workspace) {
			kill(w, "/added", roleBinding)
			w.Delete("ConfigMap/c")
			w.Apply()
			require.Nil(t, w.Get("RoleBinding/added"))
		},
	})
}

func TestObjectOfARetiredVersionIsPruned(t *testing.T) {
	const scaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
	const ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web},
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, scaler, ingress))
	w.Helm("install", "test", "./app")
	history := storage.Init(driver.NewSecrets(corev1.NewForConfigOrDie(w.Config).Secrets(w.Namespace)))
	stored, err := history.Get("test", 1)
	require.NoError(t, err)
	retire := strings.NewReplacer("autoscaling/v2", "autoscaling/v2beta2", "networking.k8s.io/v1", "extensions/v1beta1")
	stored.Manifest = retire.Replace(stored.Manifest)
	require.NoError(t, history.Update(stored))

	w.Chart(acctest.NewChart("2.0.0", settings))
	w.Release("test", localChart+`if_exists = "adopt"`)
	w.Apply()
	require.Nil(t, w.Get("HorizontalPodAutoscaler/web"))
	require.Nil(t, w.Get("Ingress/web"))
}
