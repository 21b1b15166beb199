package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const takenByOther = "belongs to another resource"

func TestExistingObjectStopsTheApplyBeforeAnyWrite(t *testing.T) {
	r := enginetest.New(t)
	proxy := r.ThroughProxy()
	r.Create(acctest.Secret("taken", "theirs"))
	r.TryApply(acctest.ConfigMap("new", "1"), acctest.Secret("taken", "ours")).
		FailedWith("Secret/$NS/taken (test.yaml:3): it already exists", "if_exists").
		Has("the apply would fail")
	require.Empty(t, proxy.Writes())
	require.Zero(t, r.Inventory)
}

func TestAdopt(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.ConfigMap("c", "theirs"))
	uid := r.UID("ConfigMap/c")
	r.IfExists = ownership.IfExistsAdopt
	r.Apply(acctest.ConfigMap("c", "ours")).Has("Existing objects will be adopted")
	require.Equal(t, "ours", r.Field("ConfigMap/c", ".data.key"))
	requireIntact(t, r, "ConfigMap/c", uid)
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/c"))
}

func labelled(name, label string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {%s: set}}}", name, label)
}

func TestTwoResourcesPatchOneObject(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.ConfigMap("c", "theirs"))
	second := r.Another()
	r.IfExists = ownership.IfExistsPatch
	second.IfExists = ownership.IfExistsPatch
	r.Apply(labelled("c", "one"))
	second.Apply(labelled("c", "two"))
	require.JSONEq(t, `{"one": "set", "two": "set"}`, r.Field("ConfigMap/c", ".metadata.labels"))

	r.Edit("ConfigMap/c", "{metadata: {labels: {one: edited}}, data: {key: edited}}")
	second.PlanIsEmpty(labelled("c", "two"))
	r.Apply(labelled("c", "one")).Has(".metadata.labels.one was changed by someone").Lacks(".data.key")

	// The field manager of a resource whose state was lost must not keep the field in place.
	r.Inventory = inventory.Inventory{}
	r.Apply(labelled("c", "one"))
	r.Destroy()
	require.JSONEq(t, `{"two": "set"}`, r.Field("ConfigMap/c", ".metadata.labels"))
	require.Equal(t, "edited", r.Field("ConfigMap/c", ".data.key"))

	r.Delete("ConfigMap/c")
	second.TryApply(labelled("c", "two")).FailedWith("it does not exist, so it cannot be patched")
	second.Destroy()
	require.Nil(t, r.Get("ConfigMap/c"))
}

func TestPatchNeverCreatesANode(t *testing.T) {
	r := enginetest.New(t)
	r.IfExists = ownership.IfExistsPatch
	r.TryApply("{apiVersion: v1, kind: Node, metadata: {name: $NS, labels: {a: b}}}").
		FailedWith("Node/$NS (test.yaml:1): it does not exist")
	require.Nil(t, r.Get("Node/$NS"))
}

func TestPatchOfARequiredFieldStays(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.Deployment("web", 0, "image: theirs"))
	r.IfExists = ownership.IfExistsPatch
	r.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
		spec: {template: {spec: {containers: [{name: app, image: ours}]}}}}`)
	r.Destroy().Has("Patched fields were left in place")
	require.Equal(t, "ours", r.Field(web, container+".image"))
}

func TestObjectOfAnotherResourceIsAdoptedOnlyOnceItIsDisowned(t *testing.T) {
	first := enginetest.New(t)
	first.Apply(acctest.ConfigMap("shared", "first"), acctest.ConfigMap("a", "1"))
	second := first.Another()
	second.IfExists = ownership.IfExistsAdopt
	second.Apply(acctest.ConfigMap("b", "1"))
	both := []string{acctest.ConfigMap("b", "1"), acctest.ConfigMap("shared", "second")}
	second.TryApply(both...).FailedWith(takenByOther + ", with id " + first.Inventory.Owner)
	require.Equal(t, "first", first.Field("ConfigMap/shared", ".data.key"))

	uid := first.UID("ConfigMap/shared")
	first.Keep = true
	first.Apply(acctest.ConfigMap("a", "1"))
	second.Apply(both...)
	requireIntact(t, second, "ConfigMap/shared", uid)
	labels := first.Get("ConfigMap/shared").GetLabels()
	require.Equal(t, map[string]string{ownership.Label: second.Inventory.Owner}, labels)
}

func TestNewObjectWithTheSameNameIsLeftAlone(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.ConfigMap("c", "ours"))
	r.Delete("ConfigMap/c")
	r.Create(acctest.ConfigMap("c", "theirs"))
	r.TryApply(acctest.ConfigMap("c", "ours")).
		FailedWith("it already exists").
		Has("replaced by an object that is not this resource's")
	r.Destroy().Has("were left alone")
	require.Equal(t, "theirs", r.Field("ConfigMap/c", ".data.key"))
}

func TestUseAndPatchNeverTakeOwnership(t *testing.T) {
	t.Parallel()
	for _, mode := range []ownership.IfExists{ownership.IfExistsUse, ownership.IfExistsPatch} {
		t.Run(string(mode), func(t *testing.T) {
			owner := enginetest.New(t)
			owner.Apply(acctest.ConfigMap("owned", "theirs"))
			owner.Create(acctest.ConfigMap("imported", "theirs"))
			for _, name := range []string{"owned", "imported"} {
				r := owner.Another()
				r.IfExists = mode
				if name == "imported" {
					r.Save(r.Engine().Import(r.Get("ConfigMap/imported")))
				}
				r.Apply(labelled(name, "a"))
				r.Destroy()
				require.Equal(t, "theirs", r.Field("ConfigMap/"+name, ".data.key"))
			}
		})
	}
}

func TestObjectThatAppearsDuringTheApply(t *testing.T) {
	r := enginetest.New(t)
	r.DeleteOnCleanup(ownNamespaceName)
	created := make(chan struct{})
	proceed := make(chan struct{})
	pause := sync.OnceFunc(func() {
		close(created)
		<-proceed
	})
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		next.ServeHTTP(w, request)
		if acctest.IsWrite(request) && strings.HasSuffix(request.URL.Path, "-own") {
			pause()
		}
	})
	apply := r.StartApply(ownNamespace, acctest.Secret("late", "ours"), `{apiVersion: v1, kind: ServiceAccount,
		metadata: {name: default, namespace: $NS-own}, automountServiceAccountToken: false}`)
	<-created
	r.Create(acctest.Secret("late", "theirs"))
	r.Await("ServiceAccount/$NS-own/default")
	close(proceed)

	apply().FailedWith("Secret/$NS/late (test.yaml:3): it already exists")
	require.Equal(t, "theirs", r.Field("Secret/late", ".data.key"))
	require.Equal(t, "false", r.Field("ServiceAccount/$NS-own/default", ".automountServiceAccountToken"))
}

// Both creates have seen that the object does not exist.
func TestOfTwoSimultaneousCreatesOneFails(t *testing.T) {
	r := enginetest.New(t)
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if acctest.IsWrite(request) && r.Get("ConfigMap/c") == nil {
			r.Create(acctest.ConfigMap("c, labels: {kubewright.io/owner: another}", "theirs"))
		}
		next.ServeHTTP(w, request)
	})
	r.TryApply(acctest.ConfigMap("c", "ours")).FailedWith(takenByOther)
	require.Equal(t, "theirs", r.Field("ConfigMap/c", ".data.key"))
}
