package acceptance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const badImage = `image: "not an image"`

func TestMendedCreateGoesOn(t *testing.T) {
	for name, lifecycle := range map[string]string{"tainted": "", "with create_before_destroy": replaceFirst} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.NeedsNodes()
			lasting := append(configMaps(20, "1"), acctest.Namespace("$NS-own"), acctest.Job("once", "true", ""))
			w.Blueprint("test", lifecycle, append(lasting, acctest.Secret("dropped", "1"), acctest.Deployment("web", 1, badImage))...)
			w.ApplyFails().Has("InvalidImageName")
			uids := map[string]string{}
			for _, name := range []string{ownNamespace, "ConfigMap/c7", "Job/once"} {
				uids[name] = w.UID(name)
			}

			w.Blueprint("test", lifecycle, append(lasting, acctest.Deployment("web", 1, image))...)
			w.Apply().Has("Resumed objects")
			for name, uid := range uids {
				requireIntact(t, w, name, uid)
			}
			require.Nil(t, w.Get("Secret/dropped"))
			require.Empty(t, w.Field(ownNamespace, unfinished))
		})
	}
}

func TestMendedCreateWithOtherObjectsLeavesNone(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("old", "1"), rejected)
	w.ApplyFails()
	w.Blueprint("test", "", acctest.ConfigMap("new", "1"))
	w.Apply()
	require.Nil(t, w.Get("ConfigMap/old"))
}

func TestMendedCreateOnlyNamesData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", noWait, append(configMaps(3, "1"), acctest.Secret("dropped", "1"), acctest.Claim("data", "a"), rejected)...)
	w.ApplyFails()
	uid := w.UID(claim)
	w.Blueprint("test", noWait, configMaps(3, "1")...)
	w.Apply().Has("were deleted unless they hold data", "PersistentVolumeClaim/$NS/data holds data")
	requireIntact(t, w, claim, uid)
	require.Nil(t, w.Get("Secret/dropped"))
}

// Neither would ever become ready in place.
func TestMendedCreateStartsWhatFailedAfresh(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	job := strings.Replace(acctest.Job("check", `test "$key" = good`, ""), "name: app,", "name: app, envFrom: [{configMapRef: {name: c}}],", 1)
	set := acctest.StatefulSet("db", 1)
	w.Blueprint("test", "", acctest.ConfigMap("c", "bad"), job, strings.Replace(set, image, badImage, 1))
	w.ApplyFails().Has("will not recover")
	w.AwaitField("Job/check", `.status.conditions[?(@.type=="Failed")].status`, "True")
	w.Blueprint("test", `timeouts = { create = "2m" }`, acctest.ConfigMap("c", "good"), job, set)
	w.Apply()
	require.Equal(t, "1", w.Field("Job/check", ".status.succeeded"))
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

func TestMendedInstallKeepsItsPassword(t *testing.T) {
	const password = `apiVersion: v1
kind: Secret
metadata: {name: password}
data:
  key: {{ if .Release.IsInstall }}{{ randAlphaNum 12 | b64enc }}{{ else }}{{ (lookup "v1" "Secret" .Release.Namespace "password").data.key }}{{ end }}`
	for name, storage := range map[string]string{"with a PVC": acctest.Claim("data", "a"), "tainted": ""} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Chart(gate.With("templates/password.yaml", password).With("templates/storage.yaml", storage).
				With("templates/hook.yaml", acctest.Hook("post-install", "", acctest.ConfigMap("installed", "1"))))
			w.Release("test", localChart+setKey("1")+`timeouts = { create = "5s" }`)
			w.ApplyFails().Has("timed out waiting")
			drawn := w.Field("Secret/password", ".data.key")

			w.Release("test", localChart+noWait)
			w.Apply().Has("Resumed a release")
			require.Equal(t, drawn, w.Field("Secret/password", ".data.key"))
			require.Nil(t, w.Get("Pod/gate"))
			require.NotNil(t, w.Get("ConfigMap/installed"), "the post-install hook must still run")
		})
	}
}

func TestJobThatExpiredIsJudgedByItsEnd(t *testing.T) {
	for command, succeeds := range map[string]bool{"true": true, "false": false} {
		t.Run(command, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.NeedsNodes()
			// The reply to the write comes only when the Job is gone.
			w.ThroughProxy().Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
				if acctest.IsWrite(r) && r.URL.Query().Has("force") {
					rw = &heldReply{ResponseWriter: rw, hold: func() { w.AwaitGone("Job/brief") }}
				}
				next.ServeHTTP(rw, r)
			})
			w.Blueprint("test", "", acctest.Job("brief", command, "ttlSecondsAfterFinished: 0"))
			if succeeds {
				w.Apply()
			} else {
				w.ApplyFails().Has("Job.batch/$NS/brief", "BackoffLimitExceeded")
			}
		})
	}
}

func TestFailedReadOfAStatusIsAnError(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	var written atomic.Bool
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if written.Load() && r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/deployments/vm") {
			acctest.Refuse(rw, http.StatusForbidden)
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

func TestMendedCreateMayChangeWhatAnUpdateMayNot(t *testing.T) {
	w := acctest.NewWorkspace(t)
	crd := func(field string) string {
		return acctest.WidgetCRD("Namespaced", "{type: object, properties: {spec: {type: object, properties: {"+field+
			": {type: string}, size: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}")
	}
	const never = `wait_for = [{ object = "Widget/w", path = ".spec.colour" }]
		timeouts = { create = "4s" }`
	w.Blueprint("test", never, crd("color"), acctest.Widget("w", "{size: small}"))
	w.ApplyFails().Has("timed out waiting")
	uid := w.UID(widgetCRD)
	w.Blueprint("test", "", crd("colour"), acctest.Widget("w", "{size: large, colour: red}"))
	w.Apply()
	require.Equal(t, uid, w.UID(widgetCRD))
	require.Equal(t, "large", w.Field(widget, ".spec.size"))
}

func TestCreateThatCouldNotTrackAnObjectIsResumed(t *testing.T) {
	failAfter := func(w *acctest.Workspace, suffix string, isRefused func(*http.Request) bool) {
		var written atomic.Bool
		proxy := w.ThroughProxy()
		proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			switch isMeant := strings.HasSuffix(r.URL.Path, suffix); {
			case isMeant && acctest.IsWrite(r) && !written.Swap(true): // The reply is lost.
				next.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			case isMeant && written.Load() && isRefused(r):
				acctest.Refuse(rw, http.StatusForbidden)
			default:
				next.ServeHTTP(rw, r)
			}
		})
		w.Blueprint("test", noWait, acctest.ConfigMap("c", "1"), acctest.Claim("data", "a"), acctest.Deployment("web", 0, image))
		w.ApplyFails().Has("injected fault", "no state was saved")
		proxy.Intercept(nil)
		w.Apply().Has("Resumed objects")
	}
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"a PVC that cannot be read back": func(_ *testing.T, w *acctest.Workspace) {
			failAfter(w, "/data", func(r *http.Request) bool { return r.Method == http.MethodGet })
		},
		"an object that keeps its owner label": func(_ *testing.T, w *acctest.Workspace) {
			failAfter(w, "/web", acctest.IsWrite)
		},
	})
}
