package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/acctest"
)

func configMaps(count int, value string) []string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = acctest.ConfigMap(fmt.Sprintf("c%d", i), value)
	}
	return documents
}

func TestManyKinds(t *testing.T) {
	t.Parallel()
	w := acctest.WorkspaceOn(acctest.OwnCluster(t))
	proxy := w.ThroughProxy()
	crds := make([]string, 300)
	for i := range crds {
		crds[i] = strings.ReplaceAll(acctest.WidgetCRD("Namespaced", acctest.FreeSchema), "$NS.test", fmt.Sprintf("group%d.test", i))
	}
	w.Blueprint("crds", `on_destroy = "keep"`, crds...)
	w.Apply()
	w.Run(0, "state", "rm", "kubewright_blueprint_resource.crds")
	w.Write("crds.tf", "")
	proxy.Requests()

	w.Blueprint("test", "", configMaps(180, "1")...)
	w.Blueprint("single", "count = 20\ntemplate_variables = { n = count.index }", acctest.ConfigMap("single{{ n }}", "1"))
	w.Run(0, "apply", "-auto-approve")
	requests := proxy.Requests()
	require.NotContains(t, strings.Join(requests, " "), "/apis")
	require.Less(t, len(requests), 2*200)

	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 1+1+20, "one discovery, one list for the bundle, and one get for each single object")
}

func TestObjectsInManyNamespacesTakeOneList(t *testing.T) {
	t.Parallel()
	w := acctest.WorkspaceOn(acctest.OwnCluster(t))
	proxy := w.ThroughProxy()
	var documents []string
	for i := range 20 {
		documents = append(documents, acctest.Namespace(fmt.Sprint("n", i)), acctest.ConfigMap(fmt.Sprint("c, namespace: n", i), "1"))
	}
	w.Blueprint("test", `on_destroy = "keep"`, documents...)
	w.Run(0, "apply", "-auto-approve")
	proxy.Requests()
	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 1+2, "one discovery, and one list for each kind")
}
