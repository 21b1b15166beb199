package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func configMaps(count int, value string) []string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = acctest.ConfigMap(fmt.Sprintf("c%d", i), value)
	}
	return documents
}

func TestResourcesShareRequests(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "count = 5\ntemplate_variables = { n = count.index }", acctest.ConfigMap("c{{ n }}", "1"))
	dryRuns := func() int { return strings.Count(fmt.Sprint(proxy.Requests()), "dryRun") }
	w.Plan("-out", "plan")
	require.Equal(t, 5, dryRuns())
	w.Run(0, "apply", "-parallelism=1", "plan")
	require.Equal(t, 1, dryRuns(), "only the first resource cannot know that this is Terraform's second plan")

	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 2+5, "discovery and the cluster's identity once, and one get for each resource")
}
