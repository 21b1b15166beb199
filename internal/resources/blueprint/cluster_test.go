package blueprint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

func TestRefreshAfterAFailedUpdateStoresNoWriteOnlyValue(t *testing.T) {
	cluster := acctest.SharedCluster(t)
	r := tftest.Resource(t, New(), fmt.Sprintf("kubernetes = { config_path = %q }", cluster.Kubeconfig))
	namespace := fmt.Sprintf("namespace = %q\n", cluster.Namespace)
	r.Apply(namespace + inYAML + `outputs = { key = { path = ".data.key" } }`).Succeeded()
	beforeKill := *r

	r.Apply(namespace + `wo_version = "1", definition_wo = ` + strings.Replace(inHCL, `"a"`, `"hunter2"`, 1) + `
		wait_for = [{ path = ".data.absent" }], timeouts = { update = "5s" }`).FailedWith(".data.absent")
	require.Equal(t, "hunter2", cluster.Field("ConfigMap/c", ".data.key"))
	for _, instance := range []*tftest.Instance{r, &beforeKill} {
		require.Equal(t, "a", instance.Refresh().Succeeded().Get("results", "key"))
	}
}

func TestStateStaysBoundedOverAHundredApplies(t *testing.T) {
	cluster := acctest.SharedCluster(t)
	r := tftest.Resource(t, New(), fmt.Sprintf("kubernetes = { config_path = %q }", cluster.Kubeconfig))
	var sizes []int
	for round := range 100 {
		document := acctest.ConfigMap("c", fmt.Sprint(round))
		arguments := fmt.Sprintf("namespace = %q, yaml = %q", cluster.Namespace, document)
		changes := r.Apply(arguments).Succeeded().Get("changes")
		require.Contains(t, changes, fmt.Sprintf(`\"revision\":%d,`, round+1))
		sizes = append(sizes, len(changes)+len(r.Private))
	}
	require.Less(t, slices.Max(sizes[20:]), slices.Max(sizes[:20])*11/10)
}

func TestValuesFromFilesAreShownUnlessAnExpressionHasAPartInThem(t *testing.T) {
	cluster := acctest.SharedCluster(t)
	r := tftest.Resource(t, New(), fmt.Sprintf("kubernetes = { config_path = %q }", cluster.Kubeconfig))
	apply := func(n string) string {
		data := fmt.Sprintf(`{disk: d%[1]s, filled: "x{{ v }}", patched: p, copied: s%[1]s}`, n)
		folder := writeFiles(t, map[string]string{
			"c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: " + data + "}",
			"s.yaml": acctest.Secret("s", "s"+n),
		})
		applied := r.Apply(fmt.Sprintf(`namespace = %[1]q, files = [%[2]q], template_variables = { v = %[3]q }
			patches = [{ target = { kind = "ConfigMap" }, patch = "data: {patched: p%[3]s}" }]`,
			cluster.Namespace, folder, n))
		return applied.Succeeded().Value.GetAttr("changes").GoString()
	}
	apply("1")
	require.Contains(t, strings.ReplaceAll(apply("2"), `\"`, ""), "{.data.copied:(hidden) -> (hidden),"+
		".data.disk:d1 -> d2,.data.filled:(hidden) -> (hidden),.data.patched:(hidden) -> (hidden)}")
}
