package acceptance

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// plannedChanges returns the elements that a saved plan adds to `changes`, as the guide's policy selects them.
func plannedChanges(t *testing.T, w *acctest.Workspace, address string) []string {
	t.Helper()
	type side struct{ Changes []string }
	var plan struct {
		ResourceChanges []struct {
			Address string
			Change  struct{ Before, After side }
		} `json:"resource_changes"`
	}
	require.NoError(t, json.Unmarshal([]byte(w.Run(0, "show", "-json", "plan").Text), &plan))
	for _, resource := range plan.ResourceChanges {
		if resource.Address == address {
			isEarlier := func(element string) bool { return slices.Contains(resource.Change.Before.Changes, element) }
			return slices.DeleteFunc(resource.Change.After.Changes, isEarlier)
		}
	}
	return nil
}

// policyFindings runs the policy in the guide on the saved plan, and returns what it objects to.
func policyFindings(t *testing.T, w *acctest.Workspace) string {
	t.Helper()
	guide, err := os.ReadFile("../../../templates/guides/plans.md")
	require.NoError(t, err)
	policy := regexp.MustCompile(`(?s)\| jq -r '(.*?)'\n`).FindSubmatch(guide)
	require.NotNil(t, policy)
	jq := exec.CommandContext(t.Context(), "jq", "-r", string(policy[1]))
	jq.Stdin = strings.NewReader(w.Run(0, "show", "-json", "plan").Text)
	findings, err := jq.CombinedOutput()
	require.Equal(t, len(findings) > 0, err != nil, "the policy must fail if and only if it prints: %s", findings)
	return strings.TrimSpace(string(findings))
}

// requireQuietRefresh compares the states, because Terraform 1.11's refresh-only plan is never empty: it takes its own
// order of sensitive paths for a change.
func requireQuietRefresh(t *testing.T, w *acctest.Workspace) {
	t.Helper()
	applied := w.State("test")
	w.Run(0, "apply", "-refresh-only", "-auto-approve").Has("No changes")
	require.Equal(t, applied, w.State("test"))
}

func TestSavedPlanShowsTheChangesAndBindsTheApply(t *testing.T) {
	w := acctest.NewWorkspace(t)
	write := func(value string) {
		w.Write("app.yaml", acctest.ConfigMap("c", value)+"\n---\n"+acctest.Deployment("web", 0, image))
	}
	write("first")
	w.BlueprintWith("test", `files = ["app.yaml"]`)
	w.Apply()
	write("second")
	w.Apply()
	requireQuietRefresh(t, w)

	write("third")
	w.Plan("-out", "plan")
	w.Run(0, "show", "plan").
		Has(`+ "update ConfigMap/$NS/c" = { + ".data.key" = "second -> third" }`).
		Lacks("first", "Deployment")
	want := `{"revision":3,"objects":{"update ConfigMap/$NS/c":{".data.key":"second -> third"}}}`
	require.Equal(t, []string{w.Expand(want)}, plannedChanges(t, w, "kubewright_blueprint_resource.test"))
	require.Empty(t, policyFindings(t, w))

	labels := "metadata: {name: web, labels: {kubewright.io/owner: " + w.State("test").Attributes.ID + "}}"
	w.Delete(web)
	replacement := strings.NewReplacer("{app: web}", "{app: other}", "metadata: {name: web}", labels)
	w.Create(replacement.Replace(acctest.Deployment("web", 0, image)))
	uid := w.UID(web)
	w.Run(1, "apply", "plan").Has("would have to recreate Deployment.apps/$NS/web", "Make a new plan")
	require.Equal(t, uid, w.UID(web))

	w.Plan("-out", "plan").Has(`"recreate Deployment.apps/$NS/web"`, `"(hidden) -> web (forces recreation)"`)
	want = "kubewright_blueprint_resource.test: recreate Deployment.apps/$NS/web"
	require.Equal(t, w.Expand(want), policyFindings(t, w))
	w.Apply("plan")
}

func TestPlanHidesAVariableThatWasSetByHand(t *testing.T) {
	w := acctest.NewWorkspace(t)
	declared := acctest.Deployment("web", 0, "image: a, env: [{name: PASSWORD, value: declared}]")
	w.Write("app.yaml", declared)
	w.BlueprintWith("test", `files = ["app.yaml"]`)
	w.Apply()
	w.Edit(web, "{spec: {template: {spec: {containers: [{name: app, image: b, env: [{name: PASSWORD, value: "+
		"hunter2}]}]}}}}")
	w.Plan().Has(`= "b -> a"`, `= "(hidden) -> declared"`).Lacks("hunter2")
}

// The first plan cannot tell whether an unknown argument will change anything, and the second not that it was unknown.
func TestUnknownArgumentHidesNoEarlierChangeAndStaysConsistent(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "template_variables = { value = terraform_data.source.output.value }",
		acctest.ConfigMap("c", "{{ value }}"))
	for _, input := range []string{`value = "a"`, `value = "a", other = 1`, `value = "b"`} {
		w.Write("source.tf", `resource "terraform_data" "source" { input = { `+input+` } }`)
		output := w.Plan("-out", "plan")
		if input != `value = "a"` {
			output.Has("changes = [ + (known after apply), # (1 unchanged element hidden) ]")
		}
		require.Equal(t, "kubewright_blueprint_resource.test: unknown changes", policyFindings(t, w))
		w.Apply("plan")
	}
	require.Equal(t, "b", w.Field("ConfigMap/c", ".data.key"))
}

func TestChartWhoseAnswerAnEarlierResourceChanges(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("variables.tf", "variable \"secret\" {\ntype = string\nephemeral = true\n}")
	w.Chart(acctest.NewChart("1.0.0", `{{ $source := lookup "v1" "ConfigMap" .Release.Namespace "source" }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: "{{ $source.data.key }}",
  sum: {{ sha256sum .Values.secret }}, random: {{ randAlpha 1 | quote }}, round: "{{ .Values.round }}"}}`))
	declare := func(round string) {
		w.Blueprint("source", "", acctest.ConfigMap("source", round))
		w.Release("test", localChart+`depends_on = [kubewright_blueprint_resource.source]
			show_values = true
			set = [{ name = "round", value = "`+round+`" }]
			set_wo = [{ name = "secret", value = var.secret }]`)
	}
	withMarker(w, "-1")
	declare("one")
	w.Apply().Has("the apply would fail", "nil pointer")
	requireQuietRefresh(t, w)

	declare("two")
	w.Plan("-out", "plan").Has(`".data.round" = "one -> two"`, `".data.sum" = "(hidden) -> (known after apply)"`)
	requireNoMarker(t, "the saved plan", unzip(t, w.Path("plan")))
	withMarker(w, "-another")
	w.Apply("plan").Has("The chart rendered differently than in the plan", ".data.key")
	require.Equal(t, "two", w.Field("ConfigMap/c", ".data.key"))
	requireCleanState(t, w)
}
