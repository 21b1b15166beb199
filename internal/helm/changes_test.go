package helm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func configMapWith(name, data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {" + data + " }\n"
}

// keptPassword draws a password once, and then reads it from its own Secret, as most databases' charts do.
const keptPassword = `{{ $old := (lookup "v1" "Secret" .Release.Namespace "login").data }}
{{ $password := dig "password" (randAlphaNum 12 | b64enc) ($old | default dict) }}
{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {password: {{ $password }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: checksum}, data: {sum: "{{ sha256sum $password }}"}}
`

func TestUpgradeIsPlannedFieldByField(t *testing.T) {
	// Even one random digit must be unknown. An installed one would be shown whenever it equals the plan's stand-in.
	digits := map[string]string{"1": "20", "2": "1"}
	version := func(tag string) acctest.Chart {
		return chartOf(keptPassword, configMapWith("c", `
			image: "shop:`+tag+`", mine: "{{ .Values.key }}", revision: "{{ .Release.Revision }}",
			apps: "`+tag+`{{ .Capabilities.APIVersions.Has "apps/v1" }}", kube: "{{ .Capabilities.KubeVersion }}",
			random: "{{ randNumeric `+digits[tag]+` }}",
			day: "{{ now | date "2006-01-02" }}", ca: {{ (genCA "a" 1).Cert | quote }}`))
	}
	r := newRelease(t, version("1"))
	r.SetKey("one")
	r.Apply()
	r.SetChart(version("2"))
	r.SetKey("two")
	r.Apply().Lacks("rendered differently").Plans(
		"update ConfigMap/$NS/c",
		"  .data.apps: 1true -> 2true",
		"  .data.ca: (hidden) -> (known after apply)",
		"  .data.day: (hidden) -> (known after apply)",
		"  .data.image: shop:1 -> shop:2",
		"  .data.mine: (hidden) -> (hidden)",
		"  .data.random: (hidden) -> (known after apply)",
		"  .data.revision: 1 -> 2",
	)

	r.Edit("Secret/login", "{stringData: {password: rotated}}")
	r.SetKey("three")
	require.Contains(t, r.Apply().Changes.String(), "checksum\n  .data.sum: (hidden) -> (known after apply)")
}

func TestValuesOfObjectsThatValuesTurnOnAreShown(t *testing.T) {
	version := func(tag string) acctest.Chart {
		data := `image: "shop:` + tag + `", mine: "` + tag + `{{ .Values.name }}"`
		return chartOf(`{{ $name := required "a name" .Values.name }}{{ if .Values.on }}` +
			configMapWith("{{ $name }}", data) + "{{ end }}")
	}
	r := newRelease(t, version("1"))
	r.Spec.Values = chart.Values{"on": true, "name": "mine"}
	r.Apply()
	r.SetChart(version("2"))
	r.Apply().Plans(
		"update ConfigMap/$NS/mine",
		"  .data.image: shop:1 -> shop:2",
		"  .data.mine: (hidden) -> (hidden)",
	)
}

func TestNewLookupMakesOnlyItsFieldsUnknown(t *testing.T) {
	r := newRelease(t, chartOf(configMapWith("c", "fixed: a, looked-up: a, same: a")))
	r.Apply()
	r.Create(acctest.ConfigMap("source", "x"))
	r.SetChart(chartOf(`{{ $source := (lookup "v1" "ConfigMap" .Release.Namespace "source").data | default dict }}` +
		configMapWith("c", `fixed: b, looked-up: "{{ get $source "key" }}", same: a`)))
	r.Apply().Lacks("rendered differently").Plans(
		"update ConfigMap/$NS/c",
		"  .data.fixed: a -> b",
		"  .data.looked-up: a -> (known after apply)",
		"the chart looks up ConfigMap/$NS/source, which no refresh has read",
	)

	r.Edit("ConfigMap/source", "{data: {key: z}}")
	r.Spec.ShowValues = true
	r.SetKey("any")
	r.Apply().Plans("update ConfigMap/$NS/c", "  .data.looked-up: (hidden) -> z")
}

func TestAnswerThatChangesAfterThePlan(t *testing.T) {
	r := newRelease(t, chartOf(settings, `{{ $flag := lookup "v1" "ConfigMap" .Release.Namespace "flag" }}
{{ if $flag }}`+acctest.ConfigMap("with", "a")+"{{ else }}"+acctest.ConfigMap("without", "a")+"{{ end }}\n---\n"+
		`{{ if lookup "v1" "ConfigMap" .Release.Namespace "more" }}`+acctest.ConfigMap("extra", "a")+"{{ end }}"))
	r.Apply()

	r.SetKey("one")
	plan := r.TryPlan().Succeeded()
	r.Create(acctest.ConfigMap("more", "a"))
	r.TryApplyPlanned(plan).Succeeded().Has("The chart rendered differently", "create ConfigMap/$NS/extra")

	r.SetKey("two")
	plan = r.TryPlan().Succeeded()
	r.Create(acctest.ConfigMap("flag", "a"))
	r.TryApplyPlanned(plan).FailedWith("delete ConfigMap/$NS/without", "a new plan")
	require.Equal(t, "one", r.Key())
	require.Equal(t, 2, r.Revisions())
	r.requirePlanned(r.Apply(), "delete ConfigMap/$NS/without")
}

func TestPlanListsHooksAndRandomNames(t *testing.T) {
	version := func(value string) acctest.Chart {
		return chartOf(
			acctest.Hook("pre-install", "", acctest.ConfigMap("install", "a")),
			acctest.Hook("post-install,pre-upgrade", "", acctest.ConfigMap("migrate", value)),
			acctest.Hook("pre-delete", "", acctest.ConfigMap("uninstall", value)),
			acctest.ConfigMap(`"run-{{ randAlpha 5 | lower }}"`, "a"),
		)
	}
	r := newRelease(t, version("a"))
	r.Apply().Plans(
		"create ConfigMap/$NS/run-*",
		"  note: whether and under which name is known only after apply",
		"hook ConfigMap/$NS/install",
		"  note: runs on pre-install",
		"hook ConfigMap/$NS/migrate",
		"  note: runs on post-install",
	)
	drawn := r.List("ConfigMap", "app.kubernetes.io/managed-by=Helm")[0].GetName()
	r.SetChart(version("b"))
	r.Apply().Plans(
		"create ConfigMap/$NS/run-*",
		"  note: whether and under which name is known only after apply",
		"delete ConfigMap/$NS/"+drawn,
		"hook ConfigMap/$NS/migrate",
		"  .data.key: a -> b",
		"  note: runs on pre-upgrade",
		"hook ConfigMap/$NS/uninstall",
		"  .data.key: a -> b",
		"  note: does not run now, only on pre-delete",
	)
}

func TestPlanOfAMoveShowsWhatDiffersFromTheLiveObjects(t *testing.T) {
	r := newRelease(t, chartOf(settings, keptPassword, acctest.Deployment("web", 0, image),
		acctest.Hook("pre-upgrade", "", acctest.ConfigMap("migrate", "a"))))
	r.CLI.Helm("install", "test", "./app", "--set", "key=prod-db")
	r.Save(helm.MovedInventory(true))
	r.Refresh()
	r.Inventory.Move.ClusterConfirmed = true
	r.Spec.ShowValues = true
	r.ShowValues = true

	r.SetKey("prod-db")
	r.TryPlan().Plans()

	r.SetKey("staging-db")
	r.TryPlan().Plans(
		"hook ConfigMap/$NS/migrate",
		"  note: runs on pre-upgrade",
		"update ConfigMap/$NS/checksum",
		"  .data.sum: (hidden) -> (known after apply)",
		"update ConfigMap/$NS/settings",
		"  .data.key: prod-db -> staging-db",
	)

	r.SetKey("prod-db")
	r.Edit("Deployment/web", "{spec: {replicas: 1}}")
	r.Apply().Plans("update Deployment.apps/$NS/web", "  .spec.replicas: 1 -> 0")
	require.Equal(t, 1, r.Revisions())
}

// Helm does not record which CRDs a release has installed.
func TestPlanOfAnImportDoesNotKnowWhetherItsCRDsExist(t *testing.T) {
	r := newRelease(t, withWidgetCRD(chartOf(settings)))
	r.CLI.Helm("install", "test", "./app")
	r.importRelease()
	r.Apply().Plans("create CustomResourceDefinition.apiextensions.k8s.io/widgets.$NS.test", "  note: unless it exists")
}

func TestFailedRenderWarnsOnlyIfTheClusterLacksSomething(t *testing.T) {
	r := newRelease(t, chartOf())
	r.Create(acctest.ConfigMap("present", "a"))
	r.Spec.Values = chart.Values{"hosts": "example.com"}
	lookUp := func(name string) string {
		return fmt.Sprintf(`{{ $found := lookup "v1" "ConfigMap" .Release.Namespace %q }}`, name)
	}
	asks := func(api string) string { return fmt.Sprintf(`{{ $_ := .Capabilities.APIVersions.Has %q }}`, api) }
	for template, test := range map[string]struct {
		message string
		warns   bool
	}{
		lookUp("absent") + `{{ $found.data.key }}`:         {"nil pointer", true},
		lookUp("absent") + `{{ index $found.data "key" }}`: {"index of", true},
		asks("absent.test/v1") + `{{ fail "no CRD" }}`:     {"no CRD", true},
		`{{ $_ := lookup "absent.test/v1" "A" "" "a" }}`:   {"error calling lookup", true},

		lookUp("present") + `{{ required "no name" .Values.name }}`: {"no name", false},
		asks("apps/v1") + `{{ fail "too old" }}`:                    {"too old", false},
		lookUp("absent") + `{{ range .Values.hosts }}{{ end }}`:     {"range can't iterate", false},
		asks("absent.test/v1") + `{{ .Values.hosts.name }}`:         {"can't evaluate field", false},
	} {
		r.SetChart(chartOf(template))
		if report := r.TryPlan(); test.warns {
			report.Succeeded().Has("the apply would fail", test.message)
		} else {
			report.FailedWith(test.message)
		}
	}
	r.SetChart(chartOf().With("Chart.yaml", `kubeVersion: "< 1.20"`))
	r.TryPlan().FailedWith("chart requires kubeVersion")
}

func TestJobThatIsNamedAfterItsRevision(t *testing.T) {
	job := acctest.Job(`"migrate-{{ .Release.Revision }}"`, "echo {{ .Values.key }}", "suspend: true")
	r := newRelease(t, chartOf(job))
	r.Wait = false
	r.FailOnImmutable = true
	r.Apply()
	r.SetKey("two")
	report := r.Apply().Lacks("recreated")
	want := []string{r.Expand("create Job.batch/$NS/migrate-2"), r.Expand("delete Job.batch/$NS/migrate-1")}
	require.Equal(t, want, report.Changes.Keys())
}

// Both stand-ins for the value keep the object, so only the stopped apply can tell the next plan.
func TestDeletionThatOnlyASecretValueCauses(t *testing.T) {
	optional := `{{ if ne .Values.mode "external" }}` + acctest.ConfigMap("db", "a") + "{{ end }}"
	r := newRelease(t, chartOf(settings, optional))
	setMode := func(mode string) {
		r.Spec.Values = chart.Values{"mode": mode}
		r.Spec.WriteOnlyValues = []chart.Setting{{Name: "mode", Value: mode}}
		r.Spec.WriteOnly = true
	}
	setMode("internal")
	r.Apply()
	setMode("external")
	r.TryApply().FailedWith("delete ConfigMap/$NS/db", "a new plan")
	r.requirePlanned(r.Apply(), "delete ConfigMap/$NS/db")
	require.Nil(t, r.Get("ConfigMap/db"))
}

func TestFieldOnWhichBothStandInsAgreeIsStillUnknown(t *testing.T) {
	r := newRelease(t, chartOf(configMapWith("db", "port: '5432', host: {{ (urlParse .Values.url).host | quote }}")))
	setURL := func(url string) {
		r.Spec.Values = chart.Values{"url": url}
		r.Spec.WriteOnlyValues = []chart.Setting{{Name: "url", Value: url}}
		r.Spec.WriteOnly = true
	}
	setURL("postgres://old.example/db")
	r.Apply()
	setURL("postgres://new.example/db")
	r.Apply().Lacks("rendered differently").Plans("update ConfigMap/$NS/db",
		"  .data.host: (hidden) -> (known after apply)")
}

func TestPlanOfAnImportTakesANullForAnEmptyList(t *testing.T) {
	r := newRelease(t, chartOf("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: "+
		"[]}"))
	r.CLI.Helm("install", "test", "./app")
	r.importRelease()
	r.Apply().Plans()
}

func TestPlanShowsAFieldThatIsNoLongerIgnored(t *testing.T) {
	r := newRelease(t, chartOf(acctest.Deployment("web", 0, image)))
	r.IgnoreReplicas()
	r.Apply()
	r.Ignore = nil
	r.Apply().Plans("update Deployment.apps/$NS/web", "  .spec.replicas: (no longer ignored)")
}
