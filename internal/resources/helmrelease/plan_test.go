package helmrelease

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

var settings = acctest.ConfigMap("settings", "1")

// createRequest is the plan of a new resource, with a cluster that does not answer.
func createRequest(t *testing.T, arguments string) planRequest {
	p := planRequest{ConfigKnown: true, ClusterKnown: true, ArgumentsChanged: true}
	p.Charts = new(chart.Source)
	p.Config = modelOf(t, arguments)
	p.Planned = modelOf(t, arguments)
	p.Planned.Objects = types.MapUnknown(types.StringType)
	p.Diags = &diag.Diagnostics{}
	return p
}

// updateRequest is the plan of a resource whose arguments are unchanged, and whose state has revision 7.
func updateRequest(t *testing.T, arguments string) planRequest {
	p := createRequest(t, arguments)
	p.ArgumentsChanged = false
	p.Inventory = inventory.Inventory{Owner: "us"}
	p.Prior = modelOf(t, arguments+`status: deployed, metadata: {revision: 7}, objects: {a: revision 1}`)
	return p
}

func TestPlanOfACreate(t *testing.T) {
	p := createRequest(t, localChart(t, acctest.NewChart("1.2.3", settings).With("Chart.yaml", "appVersion: v7")))
	require.NoError(t, driver{}.Plan(t.Context(), p))
	require.Empty(t, *p.Diags)
	require.Equal(t, map[string]string{"ConfigMap/default/settings": "revision 1"}, attr.StringMap(p.Planned.Objects))
	require.Equal(t, "1.2.3", p.Planned.Version.ValueString())
	require.Equal(t, "deployed", p.Planned.Status.ValueString())
	require.Equal(t, types.StringValue("v7"), p.Planned.Metadata.Attributes()["app_version"])
	require.True(t, p.Planned.Metadata.Attributes()["revision"].IsUnknown())
}

func TestObjectsWithRandomValuesAreKnown(t *testing.T) {
	p := createRequest(t, localChart(t, acctest.NewChart("1.0.0", acctest.ConfigMap("a", "{{ uuidv4 }}"))))
	require.NoError(t, driver{}.Plan(t.Context(), p))
	require.Equal(t, map[string]string{"ConfigMap/default/a": "revision 1"}, attr.StringMap(p.Planned.Objects))
	require.Contains(t, p.Planned.Changes.String(), "create ConfigMap/default/a")
}

func TestWhatTheApplyMayStillMendOnlyWarns(t *testing.T) {
	app := localChart(t, acctest.NewChart("1.0.0", acctest.ConfigMap("a", "{{ .Capabilities.KubeVersion }}")))
	for arguments, want := range map[string]string{
		"postrender: {binary_path: ./absent}":             "postrender: ./absent cannot be started",
		"patches: [{target: {kind: Pod}, patch: 'a: b'}]": "patches[0] matches no object",
		"wait_for: [{object: Pod/a, condition: Ready}]":   "wait_for: Pod/a is not one of",
	} {
		p := createRequest(t, app+arguments)
		require.NoError(t, driver{}.Plan(t.Context(), p))
		require.True(t, p.Planned.Objects.IsUnknown())
		require.Contains(t, p.Diags.Warnings()[0].Detail(), want)
	}
}

func TestFilesThatTheApplyMayStillWriteOnlyWarn(t *testing.T) {
	server := acctest.NewChartServer(t, false)
	server.Publish(acctest.NewChart("1.0.0"))
	server.RequirePassword("hunter2")
	loggedOut := filepath.Join(t.TempDir(), "config.json")
	require.NoError(t, os.WriteFile(loggedOut, []byte("{}"), 0o600))
	arguments := fmt.Sprintf(`name = "web", chart = "app", repository = %q, verify = true, keyring = "absent"`,
		server.URL)
	for login, want := range map[string]string{
		`username = "reader", password = "hunter2"`:  "reading the keyring",
		`docker_config = "absent"`:                   "reading docker_config",
		fmt.Sprintf("docker_config = %q", loggedOut): "has no login for",
	} {
		registries := fmt.Sprintf(", registries = [{ url = %q, %s }]", server.URL, login)
		r := tftest.Resource(t, New(), tftest.NewAPIServer(t, "uid", nil).Provider()+registries)
		plan := r.Plan(arguments).Succeeded()
		require.Contains(t, plan.Warnings, want)
		require.Equal(t, tftest.Unknown, plan.Get("objects"))
		r.Apply(arguments).FailedWith(want)
	}
}

func TestPlanOfNotes(t *testing.T) {
	app := localChart(t, acctest.NewChart("1.0.0", settings))
	stored := types.StringValue("stored")
	for name, test := range map[string]struct {
		arguments   string
		changed     bool
		prior, want types.String
	}{
		"stored notes stay":                {changed: true, prior: stored, want: stored},
		"missing notes need no update":     {},
		"missing notes come with a change": {changed: true, want: types.StringUnknown()},
		"write-only values":                {arguments: "set_wo: [{name: a, value: b}], ", changed: true},
		"reused values":                    {arguments: "reuse_values: true, ", changed: true},
	} {
		p := updateRequest(t, app+test.arguments)
		p.ArgumentsChanged = test.changed
		p.Prior.SourceDigest = types.StringValue(specOf(t, app+test.arguments).Digest)
		p.Prior.Notes = test.prior
		require.NoError(t, driver{}.Plan(t.Context(), p), name)
		require.Equal(t, test.want, p.Planned.Notes, name)
		require.True(t, p.Planned.Results.IsNull(), name)
	}
}

func TestPlanOfAnUpdate(t *testing.T) {
	app := localChart(t, acctest.NewChart("1.0.0", settings))
	digest := types.StringValue(specOf(t, app).Digest)
	type result struct {
		revision                  int
		objectsKnown, objectsKept bool
	}
	for name, test := range map[string]struct {
		change func(*planRequest)
		want   result
	}{
		"no change": {func(*planRequest) {}, result{7, true, true}},
		"another crds": {
			func(p *planRequest) { p.Planned.CRDs = types.StringValue("skip") },
			result{revision: 7},
		},
		"another digest": {
			func(p *planRequest) { p.Prior.SourceDigest = types.StringNull() },
			result{objectsKnown: true},
		},
		"a failed repair":    {func(p *planRequest) { p.Inventory.Unfinished = true }, result{7, true, true}},
		"an unknown cluster": {func(p *planRequest) { p.ClusterKnown = false }, result{}},
		"unknown arguments":  {func(p *planRequest) { p.ConfigKnown = false }, result{}},
	} {
		p := updateRequest(t, app)
		p.Prior.SourceDigest = digest
		test.change(&p)
		require.NoError(t, driver{}.Plan(t.Context(), p), name)
		objects := p.Planned.Objects
		got := result{p.Planned.revisionNumber(), !objects.IsUnknown(), objects.Equal(p.Prior.Objects)}
		require.Equal(t, test.want, got, name)
	}
}

func TestInvalidInputFailsThePlan(t *testing.T) {
	server := acctest.NewChartServer(t, false)
	server.Publish(
		acctest.NewChart("1.0.0", settings).With("values.schema.json", `{"properties": {"port": {"type": "integer"}}}`),
		acctest.NewChart("2.0.0", settings, `{{ required "a licence is needed" .Values.licence }}`),
		acctest.NewChart("3.0.0", settings, "{{ .Values.key"),
		acctest.NewChart("4.0.0", settings, "{apiVersion: v1, kind: ConfigMap, data: {}}"),
		acctest.NewChart("5.0.0", settings, "a: b: c"),
	)
	from := func(chart, version string) string {
		return fmt.Sprintf("repository: %q, chart: %q, version: %q, ", server.URL, chart, version)
	}
	good := from("app", "1.0.0")
	const absentFolder = "chart: ./absent, "
	for arguments, want := range map[string]string{
		from("absent", "1.0.0"):                     "the repository has no such chart",
		from("app", "9.9.9"):                        `no version matches "9.9.9". The newest are 5.0.0, 4.0.0`,
		from("app", "2.0.0"):                        "a licence is needed",
		from("app", "3.0.0"):                        "app/templates/1.yaml:1",
		from("app", "4.0.0"):                        "app/templates/1.yaml",
		from("app", "5.0.0"):                        "app/templates/1.yaml",
		absentFolder:                                "./absent: there is no such folder or archive",
		good + `values: ["", "a: 1\n b: 2"], `:      "values[1]",
		good + "values: [values.yaml], ":            "To read a file, use file()",
		good + `values: ["port: http"], `:           "port",
		good + `set: [{name: "a[x]", value: ""}], `: `"a[x]" is not a name`,

		good + "verify: true, keyring: ., ":                                   "reading the keyring",
		good + `patches: [{patch: "a: b"}], `:                                 "patches[0]: a patch without a target",
		good + `patches: [{target: {kind: Pod}, patch: "a: b"}], `:            "patches[0] matches no object",
		good + "wait_for: [{object: Pod/a, condition: Ready}], ":              "wait_for: Pod/a is not one of",
		good + "outputs: {a: {object: Pod/a, path: .a}}, ":                    "outputs: Pod/a is not one of",
		good + "outputs: {a: {path: .data}}, set_wo: [{name: a, value: b}], ": "a would copy a write-only value",
	} {
		p := updateRequest(t, arguments)
		p.ArgumentsChanged = true
		require.ErrorContains(t, driver{}.Plan(t.Context(), p), want, arguments)
	}
}

func TestUnavailableChartDoesNotBlockADestroy(t *testing.T) {
	remote := fmt.Sprintf("repository: %q, chart: absent, ", acctest.NewChartServer(t, false).URL)
	const local = "chart: ./absent, "
	for name, test := range map[string]struct {
		arguments   string
		predecessor string
		warning     string
		isEmpty     bool
	}{
		"remote":   {remote, "", "The release is left as it is", true},
		"local":    {local, "", "An apply needs the chart, but a destroy does not", false},
		"imported": {local, "helm", "Helm does not record where a chart came from", true},
	} {
		p := updateRequest(t, test.arguments)
		p.Inventory.Predecessor = test.predecessor
		require.NoError(t, driver{}.Plan(t.Context(), p), name)
		require.Contains(t, p.Diags.Warnings()[0].Detail(), test.warning, name)
		require.Equal(t, test.isEmpty, p.Planned.Objects.Equal(p.Prior.Objects), name)
	}
}

func TestApplyRejectsAChartThatChangedAfterThePlan(t *testing.T) {
	p := createRequest(t, localChart(t, acctest.NewChart("1.0.0", settings)))
	p.Planned.SourceDigest = types.StringValue("planned")
	outcome, err := driver{}.Apply(t.Context(), 0, p.Change)
	require.ErrorIs(t, err, lifecycle.ErrSourcesChanged)
	require.Nil(t, outcome)
}
