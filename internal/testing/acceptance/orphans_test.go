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

func TestPlanShowsTheOrphanOfAKilledUpdate(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Run(0, "apply", "-auto-approve")
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"), roleBinding)
	signalAtWrite(w, proxy, "/added", syscall.SIGKILL)

	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Plan().Has("$NS/added: left by an apply that was killed", `- "RoleBinding.rbac.authorization.k8s.io/$NS/added"`)
	w.Run(0, "destroy", "-auto-approve", "-refresh=false")
	require.Nil(t, w.Get("RoleBinding/added"))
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
