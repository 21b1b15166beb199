package chart

import (
	"fmt"
	"regexp"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// laterFormat matches the chart formats after v2. Other text is taken as Helm 3 takes it, because some old charts
// have a mistake there, such as apps/v1.
var laterFormat = regexp.MustCompile(`^v([3-9]|[1-9]\d)`)

// checkFormat refuses a chart or subchart of a later format. The SDK would read it as v2, and silently ignore
// whatever is new in it.
func checkFormat(loaded *helmchart.Chart) error {
	if format := loaded.Metadata.APIVersion; laterFormat.MatchString(format) {
		return fmt.Errorf("%s/Chart.yaml has apiVersion %s, a chart format that only Helm 4 or later reads. "+
			"Use a version of the chart that has apiVersion v2", loaded.ChartFullPath(), format)
	}
	for _, subchart := range loaded.Dependencies() {
		if err := checkFormat(subchart); err != nil {
			return err
		}
	}
	return nil
}
