package acceptance

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const badImage = `image: "not an image"`

func TestFixedCreateResumes(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"tainted": "", "with create_before_destroy": replaceFirst} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.SkipWithoutNodes()
			unchanged := append(configMaps(20, "1"), acctest.Namespace("$NS-own"), acctest.Job("once", "true", ""))
			broken := []string{acctest.Secret("dropped", "1"), acctest.Deployment("web", 1, badImage)}
			w.Blueprint("test", lifecycle, append(broken, unchanged...)...)
			w.ApplyFails().Has("InvalidImageName")
			uids := map[string]string{}
			for _, name := range []string{ownNamespace, "ConfigMap/c7", "Job/once"} {
				uids[name] = w.UID(name)
			}

			w.Blueprint("test", lifecycle, append(unchanged, acctest.Deployment("web", 1, image))...)
			w.Apply().Has("Resumed objects")
			for name, uid := range uids {
				requireIntact(t, w, name, uid)
			}
			require.Nil(t, w.Get("Secret/dropped"))
			require.Empty(t, w.Field(ownNamespace, unfinished))
		})
	}
}

func TestFixedCreateWithOtherObjectsLeavesNone(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("old", "1"), rejected)
	w.ApplyFails()
	w.Blueprint("test", "", acctest.ConfigMap("new", "1"))
	w.Apply()
	require.Nil(t, w.Get("ConfigMap/old"))
}

func TestTaintByHandStillReplaces(t *testing.T) {
	forEachType(t, func(t *testing.T, w *acctest.Workspace, kind string) {
		declarers[kind](w, "")
		w.Apply()
		uid := w.UID(homeClaim)
		w.Run(0, "taint", "kubewright_"+kind+".test")
		w.Apply()
		require.NotEqual(t, uid, w.UID(homeClaim))
	})
}

func TestFixedInstallKeepsItsPassword(t *testing.T) {
	t.Parallel()
	const password = `apiVersion: v1
kind: Secret
metadata: {name: password}
data:
  key: {{ if .Release.IsInstall }}{{ randAlphaNum 12 | b64enc }}
    {{- else }}{{ (lookup "v1" "Secret" .Release.Namespace "password").data.key }}{{ end }}`
	for name, storage := range map[string]string{"with a PVC": acctest.PVC("data", "a"), "tainted": ""} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Chart(gate.With("templates/password.yaml", password).With("templates/storage.yaml", storage).
				With("templates/hook.yaml", acctest.Hook("post-install", "", acctest.ConfigMap("installed", "1"))))
			w.Release("test", localChart+setKey("1")+`timeouts = { create = "5s" }`)
			w.ApplyFails().Has("timed out waiting")
			generated := w.Field("Secret/password", ".data.key")

			w.Release("test", localChart+noWait)
			w.Apply().Has("Resumed a release")
			require.Equal(t, generated, w.Field("Secret/password", ".data.key"))
			require.Nil(t, w.Get("Pod/gate"))
			require.NotNil(t, w.Get("ConfigMap/installed"), "the post-install hook must still run")
		})
	}
}

func TestFailedReadOfAStatusIsAnError(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	var written atomic.Bool
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if written.Load() && r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/deployments/vm") {
			acctest.WriteAPIError(rw, http.StatusForbidden)
			return
		}
		written.CompareAndSwap(false, acctest.IsWrite(r) && strings.HasSuffix(r.URL.Path, "/deployments/vm"))
		next.ServeHTTP(rw, r)
	})
	declarers["container_vm"](w, "")
	w.ApplyFails().Has("reading Deployment.apps/$NS/vm: injected fault")
	proxy.Intercept(nil)
	w.Apply()
	require.Contains(t, w.State("test").Attributes.HostKey, "ssh-ed25519 ")
}
