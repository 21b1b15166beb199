package acceptance

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const owner = `.metadata.labels.kubewright\.io/owner`

func TestExistingObjectStopsTheApplyBeforeAnyWrite(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Create(acctest.Secret("taken", "theirs"))
	w.Blueprint("test", "", acctest.ConfigMap("new", "1"), acctest.Secret("taken", "ours"))
	w.ApplyFails().Has("the apply would fail", "Secret/$NS/taken (test.yaml:3): it already exists", "if_exists")
	require.Empty(t, proxy.Writes())
	require.Nil(t, w.State("test"))
}

func TestAdopt(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.ConfigMap("c", "theirs"))
	uid := w.UID("ConfigMap/c")
	w.Blueprint("test", `if_exists = "adopt"`, acctest.ConfigMap("c", "ours"))
	w.Apply().Has("Existing objects will be adopted")
	require.Equal(t, "ours", w.Field("ConfigMap/c", ".data.key"))
	require.Equal(t, uid, w.UID("ConfigMap/c"))
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/c"))
}

func TestUse(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.ConfigMap("theirs", "theirs"))
	version := w.Field("ConfigMap/theirs", ".metadata.resourceVersion")
	w.Blueprint("test", `if_exists = "use"
		outputs = { key = { object = "ConfigMap/theirs", path = ".data.key" } }`, acctest.ConfigMap("theirs", "ours"), acctest.ConfigMap("absent", "ours"))
	w.Apply()
	require.Equal(t, "theirs", w.State("test").Attributes.Results["key"])
	require.Equal(t, "ours", w.Field("ConfigMap/absent", ".data.key"))
	w.Destroy()
	require.Equal(t, version, w.Field("ConfigMap/theirs", ".metadata.resourceVersion"))
	require.Nil(t, w.Get("ConfigMap/absent"))
}

func TestPatch(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.ConfigMap("c", "theirs"))
	for _, name := range []string{"one", "two"} {
		w.Blueprint(name, `if_exists = "patch"`, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {%s: set}}}", name))
	}
	w.Apply()
	require.JSONEq(t, `{"one": "set", "two": "set"}`, w.Field("ConfigMap/c", ".metadata.labels"))

	w.Edit("ConfigMap/c", "{metadata: {labels: {one: edited}}, data: {key: edited}}")
	w.Apply().Has(".metadata.labels.one was changed by someone", "1 to change").Lacks(".data.key")

	// A create whose state was lost must not keep the field alive.
	w.Run(0, "state", "rm", "kubewright_blueprint_resource.one")
	w.Apply()
	require.NoError(t, os.Remove(w.Path("one.tf")))
	w.Apply()
	require.JSONEq(t, `{"two": "set"}`, w.Field("ConfigMap/c", ".metadata.labels"))
	require.Equal(t, "edited", w.Field("ConfigMap/c", ".data.key"))

	w.Delete("ConfigMap/c")
	w.ApplyFails().Has("it does not exist, so it cannot be patched")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/c"))
}

func TestPatchNeverMakesANode(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", `if_exists = "patch"`, "{apiVersion: v1, kind: Node, metadata: {name: $NS, labels: {a: b}}}")
	w.ApplyFails().Has("Node/$NS (test.yaml:1): it does not exist")
	require.Nil(t, w.Get("Node/$NS"))
}

func TestPatchOfARequiredFieldStays(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.Deployment("web", 0, "image: theirs"))
	w.Blueprint("test", `if_exists = "patch"`,
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app, image: ours}]}}}}")
	w.Apply()
	w.Destroy().Has("Patched fields were left in place")
	require.Equal(t, "ours", w.Field(web, container+".image"))
}

func TestAnotherResourcesObjectIsNeverTaken(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("first", "", acctest.ConfigMap("shared", "first"), acctest.ConfigMap("a", "1"))
	w.Blueprint("second", `if_exists = "adopt"`, acctest.ConfigMap("b", "1"))
	w.Apply()
	w.Blueprint("second", `if_exists = "adopt"`, acctest.ConfigMap("b", "1"), acctest.ConfigMap("shared", "second"))
	w.ApplyFails().Has("belongs to another resource, with id " + w.State("first").Attributes.ID)
	require.Equal(t, "first", w.Field("ConfigMap/shared", ".data.key"))

	// Released by one, it can be adopted by the other.
	uid := w.UID("ConfigMap/shared")
	w.Blueprint("first", `on_destroy = "keep"`, acctest.ConfigMap("a", "1"))
	w.Blueprint("second", "if_exists = \"adopt\"\ndepends_on = [kubewright_blueprint_resource.first]",
		acctest.ConfigMap("b", "1"), acctest.ConfigMap("shared", "second"))
	w.Apply()
	require.Equal(t, uid, w.UID("ConfigMap/shared"))
	require.JSONEq(t, fmt.Sprintf(`{"kubewright.io/owner": %q}`, w.State("second").Attributes.ID), w.Field("ConfigMap/shared", ".metadata.labels"))
}

func TestTwoResourcesDeclareOneObject(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "count = 2", acctest.ConfigMap("c", "1"))
	w.ApplyFails().Has("another resource in this configuration declares it too")
	require.Equal(t, w.State("test").Attributes.ID, w.Field("ConfigMap/c", owner))
}

func TestNamesakeIsNeitherOverwrittenNorDeleted(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("c", "ours"))
	w.Apply()
	w.Delete("ConfigMap/c")
	w.Create(acctest.ConfigMap("c", "theirs"))
	w.ApplyFails().Has("replaced by an object that is not this resource's", "it already exists")
	w.Destroy().Has("were left alone")
	require.Equal(t, "theirs", w.Field("ConfigMap/c", ".data.key"))
}

func TestGoneCluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Apply()
	closed := httptest.NewServer(nil)
	closed.Close()
	w.Provider(fmt.Sprintf("kubernetes = { host = %q }", closed.URL))
	w.PlanFails().Has("If the cluster is dead for good, set gone = true")

	proxy.Requests()
	w.Provider("kubernetes = {\ngone = true\n" + proxy.Settings() + "\n}")
	w.PlanIsEmpty()
	w.Destroy()
	require.Nil(t, w.State("test"))
	require.Empty(t, proxy.Requests())
}

func TestSharingNeverTakesOver(t *testing.T) {
	for _, mode := range []string{"use", "patch"} {
		t.Run(mode, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Create(acctest.ConfigMap("imported", "theirs"))
			w.Blueprint("first", "", acctest.ConfigMap("shared", "theirs"))
			w.Apply()

			const labelled = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {a: b}}}"
			w.Blueprint("second", fmt.Sprintf("if_exists = %q", mode), fmt.Sprintf(labelled, "shared"))
			w.Blueprint("test", fmt.Sprintf("if_exists = %q", mode), fmt.Sprintf(labelled, "imported"))
			w.Run(0, "import", blueprint, w.Expand("ConfigMap/$NS/imported"))
			w.Apply()
			require.NoError(t, errors.Join(os.Remove(w.Path("second.tf")), os.Remove(w.Path("test.tf"))))
			w.Apply()
			require.Equal(t, "theirs", w.Field("ConfigMap/shared", ".data.key"))
			require.Equal(t, "theirs", w.Field("ConfigMap/imported", ".data.key"))
		})
	}
}

func TestObjectThatAppearsDuringTheApply(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	reached, proceed := make(chan struct{}), make(chan struct{})
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(rw, r)
		if acctest.IsWrite(r) && strings.HasSuffix(r.URL.Path, "-new") {
			close(reached)
			<-proceed
		}
	})
	w.Blueprint("test", "", acctest.Namespace("$NS-new"), acctest.Secret("late", "ours"),
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: $NS-new}, automountServiceAccountToken: false}")
	w.DeleteAfterwards("Namespace/$NS-new")
	apply := w.Start("apply", "-auto-approve")
	<-reached
	w.Create(acctest.Secret("late", "theirs"))
	w.Await("ServiceAccount/$NS-new/default")
	time.Sleep(2 * time.Second)
	close(proceed)
	output, _ := apply.Wait()
	output.Has("Secret/$NS/late (test.yaml:3): it already exists")
	require.Equal(t, "theirs", w.Field("Secret/late", ".data.key"))
	require.Equal(t, "false", w.Field("ServiceAccount/$NS-new/default", ".automountServiceAccountToken"))
}
