package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestReleaseRemovesNoFieldFromANewerCRD(t *testing.T) {
	t.Parallel()
	widgetsWith := func(properties string) string {
		schema := "{type: object, properties: {spec: {type: object, properties: {" + properties + "}}}}"
		return acctest.WidgetCRD("Namespaced", schema)
	}
	older := widgetsWith("size: {type: string}")
	for name, chart := range map[string]acctest.Chart{
		"in crds":      acctest.NewChart("1.0.0", acctest.ConfigMap("c", "1")).With("crds/widget.yaml", older),
		"in templates": acctest.NewChart("1.0.0", older),
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Create(widgetsWith("size: {type: string}, colour: {type: string}"))
			w.Chart(chart)
			w.Release("test", `chart = "./app"`+"\n"+`if_exists = "adopt"`)
			w.Apply().Has("The chart's CRDs are left as they are", "would lose .spec.colour in v1")
			require.Contains(t, w.Field(widgetCRD, ".spec"), "colour")
		})
	}
}
