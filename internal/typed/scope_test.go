package typed_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var configMapID = object.ID{Kind: "ConfigMap", Namespace: "ns", Name: "a"}

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ns, name: a}, data: {key: hunter2-secret}}"

func TestSharesAndWillDelete(t *testing.T) {
	use := engine.Policy{IfExists: ownership.IfExistsUse}
	for name, c := range map[string]struct {
		policy             engine.Policy
		record             *inventory.Record
		shares, willDelete bool
	}{
		"owned":              {record: &inventory.Record{}, willDelete: true},
		"owned and kept":     {policy: engine.Policy{Keep: true}, record: &inventory.Record{}},
		"created before use": {policy: use, record: &inventory.Record{}, willDelete: true},
		"used":               {policy: use, record: &inventory.Record{Mode: inventory.Used}, shares: true},
		"about to be used":   {policy: use, shares: true},
		"imported for use":   {policy: use, record: &inventory.Record{Imported: true}, shares: true, willDelete: true},
		"about to adopt":     {policy: engine.Policy{IfExists: ownership.IfExistsAdopt}},
	} {
		t.Run(name, func(t *testing.T) {
			scope := typed.Scope{Policy: c.policy}
			if c.record != nil {
				scope.Inventory.Records = map[object.ID]inventory.Record{configMapID: *c.record}
			}
			live := typedtest.Object(t, configMap)
			require.Equal(t, c.shares, scope.IsBorrowed(live))
			require.Equal(t, c.willDelete, scope.WillDelete(live))
			require.False(t, scope.IsBorrowed(nil))
			require.False(t, scope.WillDelete(nil))
		})
	}
}

func TestWarnSkipsDuplicates(t *testing.T) {
	var scope typed.Scope
	for _, number := range []int{1, 2, 1} {
		scope.Warn("summary", "%d", number)
	}
	want := []engine.Warning{{Summary: "summary", Detail: "1"}, {Summary: "summary", Detail: "2"}}
	require.Equal(t, want, scope.Warnings)
}

func TestHideFollowsThePolicy(t *testing.T) {
	var scope typed.Scope
	live := typedtest.Object(t, configMap)
	require.NotContains(t, scope.Redact(live, "bad value hunter2-secret"), "hunter2")
	scope.ShowValues = true
	require.Equal(t, "bad value hunter2-secret", scope.Redact(live, "bad value hunter2-secret"))
}

func TestRetryNotYet(t *testing.T) {
	for name, c := range map[string]struct {
		planning bool
		first    error
		want     string
	}{
		"apply retries":         {first: typed.NotInstalled("Widgets", "Widget")},
		"plan does not":         {planning: true, first: typed.NotYet("missing"), want: "missing"},
		"other errors are kept": {first: errors.New("broken"), want: "broken"},
	} {
		t.Run(name, func(t *testing.T) {
			scope := typed.Scope{Planning: c.planning}
			next := c.first
			err := scope.RetryNotYet(t.Context(), func() error {
				defer func() { next = nil }()
				return next
			})
			typedtest.RequireError(t, c.want, err)
		})
	}
}

func TestMissingObjects(t *testing.T) {
	scope := new(typedtest.Server).Scope(t)
	for _, id := range []object.ID{configMapID, {Group: "a.test", Kind: "Widget", Name: "a"}} {
		live, err := scope.Get(t.Context(), id)
		require.NoError(t, err)
		require.Nil(t, live)
		list, err := scope.List(t.Context(), id.GroupKind(), kube.ListOptions{})
		require.NoError(t, err)
		require.Empty(t, list)

		_, err = scope.GetExisting(t.Context(), id)
		require.ErrorContains(t, err, id.String()+" does not exist")
		require.False(t, typed.IsNotYet(err))
		_, err = scope.GetDependency(t.Context(), id)
		require.ErrorContains(t, err, "add depends_on")
		require.True(t, typed.IsNotYet(err))
	}
}

func TestForbiddenReadsNameTheObject(t *testing.T) {
	scope := (&typedtest.Server{Forbidden: "ConfigMap"}).Scope(t)
	_, err := scope.Get(t.Context(), configMapID)
	require.ErrorContains(t, err, "reading ConfigMap/ns/a")
	_, err = scope.List(t.Context(), configMapID.GroupKind(), kube.ListOptions{})
	require.ErrorContains(t, err, "listing ConfigMap")
	_, err = typed.IgnoreForbidden(scope.Get(t.Context(), configMapID))
	require.NoError(t, err)
}

func TestRefChoosesTheAPIVersion(t *testing.T) {
	id := object.ID{Group: "a.test", Kind: "Widget", Namespace: "ns", Name: "a"}
	in := id.GroupKind().WithVersion
	scope := (&typedtest.Server{CustomKinds: []schema.GroupVersionKind{in("v3"), in("v2"), in("v1")}}).Scope(t)
	version := func() string {
		ref, err := scope.Ref(t.Context(), id)
		require.NoError(t, err)
		return ref.Version
	}
	require.Equal(t, "v3", version())
	scope.Inventory.Records[id] = inventory.Record{Version: "v2"}
	require.Equal(t, "v2", version())
	scope.PreferVersion(in("v1"))
	require.Equal(t, "v1", version())

	for version, want := range map[string]bool{"v1": true, "v4": false} {
		served, err := scope.Serves(t.Context(), in(version))
		require.NoError(t, err)
		require.Equal(t, want, served)
	}
}

func TestImporterListsAcceptedObjects(t *testing.T) {
	server := typedtest.Server{Objects: []string{configMap, strings.Replace(configMap, "name: a", "name: b", 1)}}
	importer := typed.Importer[any]{
		Kinds:   []schema.GroupKind{configMapID.GroupKind()},
		Accepts: func(main *unstructured.Unstructured) bool { return main.GetName() == "a" },
	}
	ids, err := importer.List(t.Context(), server.Scope(t), kube.ListOptions{})
	require.NoError(t, err)
	require.Equal(t, []object.ID{configMapID}, ids)
}

func TestEditRetriesAfterAConflict(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.ConfigMap("a", "first"))
	scope := typed.Scope{Engine: r.Engine()}
	err := scope.Patch(t.Context(), r.Ref("ConfigMap/a").ID(), func(live *unstructured.Unstructured) typed.Fields {
		r.Edit("ConfigMap/a", "{data: {key: second}}") // Only the first call changes the object.
		return typed.Fields{"data": typed.Fields{"copy": object.String(live.Object, "data", "key")}}
	})
	require.NoError(t, err)
	require.Equal(t, "second", r.Field("ConfigMap/a", ".data.copy"))
}

func TestAPlanReadsEachObjectOnce(t *testing.T) {
	server := &typedtest.Server{Objects: []string{configMap}}
	scope := server.Scope(t)
	first, err := scope.Get(t.Context(), configMapID)
	require.NoError(t, err)
	first.SetName("edited")

	server.Forbidden = "ConfigMap"
	second, err := scope.Get(t.Context(), configMapID)
	require.NoError(t, err)
	require.Equal(t, "a", second.GetName())
	scope.Planning = false
	_, err = scope.Get(t.Context(), configMapID)
	require.ErrorContains(t, err, "forbidden")
}
