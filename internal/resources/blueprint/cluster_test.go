package blueprint

import (
	"fmt"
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
