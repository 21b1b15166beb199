package helmrelease

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// modelOf returns the release "web" with further arguments, which are written as the entries of a YAML flow map.
func modelOf(t *testing.T, arguments string) *model {
	t.Helper()
	var schema resource.SchemaResponse
	New().Schema(t.Context(), resource.SchemaRequest{}, &schema)
	data, err := yaml.YAMLToJSON([]byte("{name: web, " + arguments + "}"))
	require.NoError(t, err)
	raw, err := tfprotov6.RawState{JSON: data}.Unmarshal(schema.Schema.Type().TerraformType(t.Context()))
	require.NoError(t, err)
	m := &model{}
	require.Empty(t, tfsdk.Config{Schema: schema.Schema, Raw: raw}.Get(t.Context(), m))
	return m
}

// localChart writes a chart to a folder, and returns the argument that names it.
func localChart(t *testing.T, source acctest.Chart) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, source.Folder()))
	return fmt.Sprintf("chart: %q, ", filepath.Join(dir, source.Name))
}

func specOf(t *testing.T, arguments string) helm.Spec {
	t.Helper()
	spec, err := modelOf(t, arguments).spec(t.Context(), new(chart.Source))
	require.NoError(t, err)
	return spec
}

func TestArgumentsReachTheSpec(t *testing.T) {
	app := localChart(t, acctest.NewChart("1.0.0"))
	defaults := specOf(t, app)
	require.Equal(t, "default/web", defaults.String())
	require.Equal(t, helm.UpgradeCRDs, defaults.CRDs)
	require.False(t, defaults.Atomic || defaults.DisableHooks || defaults.CreateNamespace || defaults.WriteOnly)

	require.Equal(t, "shop/web", specOf(t, app+"namespace: shop").String())
	require.Equal(t, helm.SkipCRDs, specOf(t, app+"crds: skip").CRDs)
	require.Equal(t, 3, specOf(t, app+"max_history: 3").MaxHistory)
	require.Equal(t, "text", specOf(t, app+"description: text").Description)
	require.True(t, specOf(t, app+"atomic: true").Atomic)
	require.True(t, specOf(t, app+"disable_webhooks: true").DisableHooks)
	require.True(t, specOf(t, app+"create_namespace: true").CreateNamespace)
	require.True(t, specOf(t, app+"on_destroy: keep").Policy.Keep)
	require.True(t, specOf(t, app+"set_wo: [{name: a, value: b}]").WriteOnly)
	require.Len(t, specOf(t, app+"ignore_fields: [{path: .spec.replicas}]").Ignore, 1)
}

func TestArgumentsThatHaveNoEffectAreAccepted(t *testing.T) {
	const arguments = `name = "web", chart = "app", keyring = "keys.gpg", postrender = { binary_path = "" }`
	r := tftest.Resource(t, New(), "clusters = {}")
	require.Contains(t, r.Validate(arguments).Succeeded().Warnings, "keyring has no effect without verify")
	require.Empty(t, r.Validate(arguments+", verify = false").Succeeded().Warnings)
}

func TestLaterValueArgumentsOverrideEarlierOnes(t *testing.T) {
	spec := specOf(t, localChart(t, acctest.NewChart("1.0.0"))+`
  values: ["{a: first, b: first}", "{b: second, c: second}"],
  set: [{name: c, value: "1"}, {name: text, value: "1", type: string}, {name: empty}, {name: d, value: set}],
  set_list: [{name: d, value: [x, null, "true"]}, {name: e, value: [x]}],
  set_sensitive: [{name: e, value: sensitive}, {name: f, value: sensitive}],
  set_wo: [{name: f, value: write-only}]`)
	require.Equal(t, chart.Values{
		"a":     "first",
		"b":     "second",
		"c":     int64(1),
		"text":  "1",
		"empty": "",
		"d":     []any{"x", true},
		"e":     "sensitive",
		"f":     "write-only",
	}, spec.Values)
}

func TestSensitiveValuesTurnOffShowValues(t *testing.T) {
	app := localChart(t, acctest.NewChart("1.0.0")) + "show_values: true, "
	require.True(t, specOf(t, app).Policy.ShowValues)
	for _, argument := range []string{"set_sensitive", "set_wo"} {
		spec := specOf(t, app+argument+`: [{name: a, value: "{x,z}"}]`)
		require.False(t, spec.Policy.ShowValues, argument)
		require.Equal(t, []any{"{x,z}", []any{"x", "z"}}, spec.Secrets, argument)
	}
}

func TestDigestChangesOnlyIfARevisionIsNeeded(t *testing.T) {
	app := localChart(t, acctest.NewChart("1.0.0"))
	const key = `set: [{name: key, value: "1"}], `
	const password = "set_wo: [{name: password, value: a}], "
	digest := specOf(t, app+key+password).Digest
	for arguments, wantSame := range map[string]bool{
		app + `values: ["key: 1"], ` + password:                                  true,
		app + key + password + "max_history: 2, wait: false":                     true,
		app + key + "set_wo: [{name: password, value: b}]":                       true,
		app + key + "set_wo: [{name: token, value: a}]":                          false,
		app + key + password + "set_wo_revision: 1":                              false,
		app + key + password + "description: text":                               false,
		app + key + password + "patches: [], reuse_values: false, verify: false": true,
		app + key + password + "outputs: {a: {path: .a}}":                        true,
		app + key + password + "patches: [{target: {}, patch: 'a: b'}]":          false,
		app + key + password + "postrender: {binary_path: cat}":                  false,
		app + key + password + "postrender: {binary_path: '', args: [a]}":        true,
		app + key + password + "reuse_values: true":                              false,
		app + key + password + "render_subchart_notes: true":                     false,
		app + password: false,
		localChart(t, acctest.NewChart("1.0.0", "")) + key + password: false,
	} {
		require.Equal(t, wantSame, specOf(t, arguments).Digest == digest, arguments)
	}
}

func TestMoveKeepsWhatChangesAnUpgradeButNoValues(t *testing.T) {
	const program = `{"binary_path": "./render", "args": ["secret"]}`
	postRendered := attr.Arguments{"postrender": attr.Arguments{"binary_path": "./render"}}
	for state, want := range map[string]attr.Arguments{
		`{"postrender": ` + program + `}`:              postRendered,
		`{"postrender": [` + program + `]}`:            postRendered,
		`{"postrender": [], "reuse_values": true}`:     {"reuse_values": true},
		`{"reuse_values": true, "reset_values": true}`: {},
		`{"postrender": null, "verify": true}`:         {"verify": true},
	} {
		raw := &tfprotov6.RawState{JSON: []byte(state)}
		_, got, err := readMovedRelease(resource.MoveStateRequest{SourceTypeName: "helm_release", SourceRawState: raw})
		require.NoError(t, err)
		delete(got, "name")
		delete(got, "namespace")
		require.Equal(t, want, got, state)
	}
}

func TestOnlyAHelmReleaseCanBeMoved(t *testing.T) {
	state := &tfprotov6.RawState{JSON: []byte(`{"name": "web", "namespace": "shop", "values": ["secret"]}`)}
	request := resource.MoveStateRequest{SourceTypeName: "helm_release", SourceRawState: state}
	inv, arguments, err := readMovedRelease(request)
	require.NoError(t, err)
	require.Equal(t, attr.Arguments{"name": "web", "namespace": "shop"}, arguments)
	require.True(t, inv.ClusterUnconfirmed())

	request.SourceTypeName = "kubectl_manifest"
	_, _, err = readMovedRelease(request)
	require.ErrorContains(t, err, "not a kubectl_manifest")
}
