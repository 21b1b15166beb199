package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func widgetsWith(fields ...string) string {
	properties := strings.Join(fields, ": {type: string}, ") + ": {type: string}"
	return acctest.WidgetCRD("Namespaced", "{type: object, properties: {spec: {type: object, properties: {"+properties+"}}}}")
}

func TestReleaseTakesNothingFromOthersCRD(t *testing.T) {
	const left = "The chart's CRDs are left as they are"
	install := func(w *acctest.Workspace, name string, fields ...string) {
		w.Chart(acctest.NewChart("1.0.0", acctest.ConfigMap(name, "1")).Named(name).With("crds/widget.yaml", widgetsWith(fields...)))
		w.Release(name, fmt.Sprintf("chart = \"./%s\"", name))
	}
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"a newer one on the cluster": func(t *testing.T, w *acctest.Workspace) {
			w.Create(widgetsWith("size", "colour"))
			w.Create(acctest.Widget("w", "{colour: red}"))
			install(w, "test", "size")
			w.Apply().Has(left, "would lose .spec.colour in v1")
			require.Equal(t, "red", w.Field(widget, ".spec.colour"))

			install(w, "test", "size", "colour", "weight")
			w.Apply().Lacks(left)
			require.Contains(t, w.Field(widgetCRD, ".spec"), "weight")

			install(w, "test", "size", "colour")
			w.Apply().Lacks(left)
			require.NotContains(t, w.Field(widgetCRD, ".spec"), "weight", "it wrote that field last")
		},
		"one that another release wrote since": func(t *testing.T, w *acctest.Workspace) {
			w.DeleteAfterwards(widgetCRD)
			install(w, "test", "size", "colour")
			w.Apply()
			install(w, "other", "size", "colour")
			w.Apply()
			install(w, "test", "size")
			w.Apply().Has(left)
			require.Contains(t, w.Field(widgetCRD, ".spec"), "colour")
		},
		"one that somebody has upgraded since": func(t *testing.T, w *acctest.Workspace) {
			w.DeleteAfterwards(widgetCRD)
			install(w, "test", "size")
			w.Apply()
			w.Edit(widgetCRD, strings.ReplaceAll(widgetsWith("size"), "{type: string}", "{type: string, description: newer}"))
			w.Apply().Has(".spec.versions was changed by someone")
			require.Contains(t, w.Field(widgetCRD, ".spec"), "newer")
		},
		"one that a resource owns": func(t *testing.T, w *acctest.Workspace) {
			w.Blueprint("base", "", widgetsWith("size"))
			w.Apply()
			install(w, "test", "size", "colour")
			w.Apply().Has(left, "belongs to the resource with id "+w.State("base").Attributes.ID)
			require.NotContains(t, w.Field(widgetCRD, ".spec"), "colour")
		},
		"one among the templates": func(t *testing.T, w *acctest.Workspace) {
			w.Create(widgetsWith("size", "colour"))
			w.Chart(acctest.NewChart("1.0.0", widgetsWith("size")))
			w.Release("test", localChart+`if_exists = "adopt"`)
			w.Apply().Has(left)
			require.Contains(t, w.Field(widgetCRD, ".spec"), "colour")
		},
	})
}

func TestBlueprintTakesFromOthersCRDOnlyIfAllowed(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(widgetsWith("size", "colour"))
	w.Blueprint("test", `if_exists = "adopt"`, widgetsWith("size"))
	w.PlanFails().Has("this would remove .spec.colour in v1", "allow_data_loss")
	w.Blueprint("test", "if_exists = \"adopt\"\nallow_data_loss = true", widgetsWith("size", "weight"))
	w.Apply()
	require.NotContains(t, w.Field(widgetCRD, ".spec"), "colour")

	w.Blueprint("test", "", widgetsWith("size"))
	w.Apply()
	require.NotContains(t, w.Field(widgetCRD, ".spec"), "weight")
}
