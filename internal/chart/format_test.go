package chart_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestChartFormats(t *testing.T) {
	for format, refused := range map[string]bool{
		"v1": false, "v2": false, "": false, "apps/v1": false, "v3": true, "v3alpha1": true, "v10": true,
	} {
		app := acctest.NewChart("1.0.0").With("Chart.yaml", "apiVersion: "+format)
		archive := app.Archive(t)
		parent := acctest.NewChart("1.0.0").Named("parent").With("charts/app.tgz", string(archive))
		for location, file := range map[string]string{
			inFolder(t, app):               "app/Chart.yaml",
			serve(t, archive) + "/app.tgz": "app/Chart.yaml",
			inFolder(t, parent):            "parent/charts/app/Chart.yaml",
		} {
			_, err := new(chart.Source).Get(t.Context(), chart.Reference{Chart: location})
			if refused {
				require.ErrorContains(t, err, file+" has apiVersion "+format+", a chart format that only Helm 4")
				require.False(t, isUnavailable(err))
			} else {
				require.NoError(t, err, format)
			}
		}
	}
}
