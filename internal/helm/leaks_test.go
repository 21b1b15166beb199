package helm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	_ "github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property" // It fixes the seed.
)

// transformations are what templates do with a value. Each takes a text and gives one.
var transformations = []string{
	"b64enc", "b32enc", "sha1sum", "sha256sum", "adler32sum", "upper", "title", "swapcase", "quote", "toJson",
	"toYaml", "urlquery", "trunc 3", "trunc -2", "substr 1 4", `printf "user:%s@db"`, "repeat 2",
	`splitList "" | reverse | join ""`,
}

// places are the parts of an object in which a template can put the text $x.
var places = []string{
	`spec: {value: {{ quote $x }} }`,
	`spec: {list: [a, {{ quote $x }} ]}`,
	`spec: {text: {{ printf "a\nb: %s\nc" $x | quote }} }`,
	`spec: {size: {{ len .Values.secret }} }`,
	`spec: {env: [{name: A, value: {{ quote $x }} }]}`,
}

// namePlaces are shown unless the provider knows that the value is secret.
var namePlaces = []string{
	`spec: {map: { {{ quote $x }}: a }}`,
	`spec: {env: [{name: {{ quote $x }}, value: a}]}`,
}

// A plan and a state that are the same for any two values cannot reveal either.
func TestNothingShownDependsOnASecretValue(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		argument := rapid.SampledFrom([]string{"values", "set_sensitive", "set_wo"}).Draw(r, "argument")
		candidates := places
		showValues := false
		if argument != "values" {
			candidates = append(candidates, namePlaces...)
			showValues = rapid.Bool().Draw(r, "show_values")
		}
		pipeline := rapid.SliceOfN(rapid.SampledFrom(transformations), 0, 3).Draw(r, "pipeline")
		template := fmt.Sprintf("{{ $x := %s }}\napiVersion: a.test/v1\nkind: A\nmetadata: {name: a, namespace: a}\n"+
			"image: shop:{{ .Chart.Version }}\n%s",
			strings.Join(append([]string{".Values.secret"}, pipeline...), " | "),
			rapid.SampledFrom(candidates).Draw(r, "place"))

		shown := func(before, after string) string {
			specFor := func(version, secret string) Spec {
				spec := specOf(t, acctest.NewChart(version, template))
				spec.Values = chart.Values{"secret": secret}
				spec.ShowValues = showValues
				switch settings := []chart.Setting{{Name: "secret", Value: secret}}; argument {
				case "set_sensitive":
					spec.SensitiveValues = settings
				case "set_wo":
					spec.WriteOnlyValues = settings
					spec.WriteOnly = true
				}
				return spec
			}
			inv := recordedInstall(t, specFor("1.0.0", before))
			result, err := Plan(t.Context(), nil, specFor("2.0.0", after), Prior{Inventory: inv})
			require.NoError(r, err)
			require.Contains(r, result.Changes.String(), ".image: shop:1.0.0 -> shop:2.0.0")
			return fmt.Sprint(fieldtree.Decode(inv.Records[inv.IDs()[0]].Manifest).JSON(), result.Changes)
		}
		require.Equal(r, shown("hunter2-Blue", "Tr0ub4dor&3xy"), shown("correct_Horse!", "staple#Battery99"))
	})
}

// recordedInstall returns the inventory that an install would leave, as far as a plan reads it.
func recordedInstall(t *testing.T, spec Spec) inventory.Inventory {
	revision, err := renderOffline(spec)
	require.NoError(t, err)
	m := spec.newSimulation(t.Context(), simulate.Usage{}, nil, simulate.Answers{}, firstInstall)
	spec.visibilityOf = m.visibility()
	inv := inventory.Inventory{Owner: "us"}.Clone()
	plan, err := spec.enginePlan(revision.Manifest, nil, inv)
	require.NoError(t, err)
	inv.Records[plan.IDs()[0]] = inventory.Record{Namespaced: true}
	plan.RecordManifests(inv, lacksManifest)
	return inv
}
