package typedresource

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestParseImportID(t *testing.T) {
	for _, c := range []struct {
		id            string
		clusterScoped bool
		want          typed.Meta
		wantErr       string
	}{
		{id: "a", want: typed.Meta{Namespace: "default", Name: "a"}},
		{id: "ns/a", want: typed.Meta{Namespace: "ns", Name: "a"}},
		{id: "a", clusterScoped: true, want: typed.Meta{Name: "a"}},
		{id: "ns/a", clusterScoped: true, wantErr: "this kind has no namespaces"},
		{id: "a/b/c", wantErr: "[namespace/]name"},
	} {
		got, err := parseImportID(c.id, c.clusterScoped)
		typedtest.RequireError(t, c.wantErr, err)
		require.Equal(t, c.want, got)
	}
}

func TestListReturnsImportIDs(t *testing.T) {
	d := noteDriver
	d.importer.Kinds = append(d.importer.Kinds, configMapKind)
	ids, err := d.List(t.Context(), clusterWith(t, "a"), "", kube.ListOptions{})
	require.NoError(t, err)
	require.Equal(t, []string{"default/a"}, ids)
}

func TestImportKeepsLiveValuesAsOverrides(t *testing.T) {
	for live, c := range map[string]struct {
		wantOverrides string
		matches       bool
	}{
		"facts":    {"{}", true},
		"edited":   {"{data: {text: edited}}", true},
		"rejected": {"{}", false},
	} {
		t.Run(live, func(t *testing.T) {
			cluster := clusterWith(t, live)
			inv, arguments, err := noteDriver.Find(t.Context(), cluster, "a")
			require.NoError(t, err)
			require.Equal(t, attr.Arguments{"name": "a", "namespace": "default"}, arguments)

			m := newNoteModel(t, arguments)
			outcome, err := noteDriver.MatchImported(t.Context(), lifecycle.Change[*noteModel]{
				Clients:   lifecycle.Clients{Cluster: cluster},
				Config:    m,
				Planned:   m,
				Prior:     m,
				Inventory: inv,
			})
			require.NoError(t, err)
			meta, err := m.Meta()
			require.NoError(t, err)
			typedtest.RequireFields(t, c.wantOverrides, meta.Overrides)
			require.Equal(t, c.matches, outcome.Inventory.IsConfirmed())
		})
	}
}

func TestDropRemovals(t *testing.T) {
	patch := typedtest.Fields(t, "{a: null, b: {c: {d: null}}, e: {f: null, g: 1}, empty: {}}")
	typedtest.RequireFields(t, "{e: {g: 1}, empty: {}}", dropRemovals(patch))
}

func TestSetOverridesSeparatesLabelsAndAnnotations(t *testing.T) {
	m := newNoteModel(t, nil)
	fields := typedtest.Fields(t, "{metadata: {labels: {a: b}, annotations: {c: d}}, data: {e: f}}")
	require.NoError(t, m.setOverrides(t.Context(), fields))
	meta, err := m.Meta()
	require.NoError(t, err)
	require.Equal(t, typed.Meta{
		Namespace:   "default",
		Name:        "a",
		Labels:      map[string]string{"a": "b"},
		Annotations: map[string]string{"c": "d"},
		Overrides:   typed.Fields{"data": typed.Fields{"e": "f"}},
	}, meta)
}
