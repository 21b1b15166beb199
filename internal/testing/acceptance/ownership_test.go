package acceptance

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const owner = `.metadata.labels.kubewright\.io/owner`

func TestUse(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.ConfigMap("theirs", "theirs"))
	version := w.Field("ConfigMap/theirs", ".metadata.resourceVersion")
	w.Blueprint("test", `if_exists = "use"
		outputs = { key = { object = "ConfigMap/theirs", path = ".data.key" } }`,
		acctest.ConfigMap("theirs", "ours"), acctest.ConfigMap("absent", "ours"))
	w.Apply()
	require.Equal(t, "theirs", w.State("test").Attributes.Results["key"])
	require.Equal(t, "ours", w.Field("ConfigMap/absent", ".data.key"))
	w.Destroy()
	require.Equal(t, version, w.Field("ConfigMap/theirs", ".metadata.resourceVersion"))
	require.Nil(t, w.Get("ConfigMap/absent"))
}

func TestTwoResourcesDeclareOneObject(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "count = 2", acctest.ConfigMap("c", "1"))
	w.ApplyFails().Has("another resource in this configuration declares it too")
	require.Equal(t, w.State("test").Attributes.ID, w.Field("ConfigMap/c", owner))
}

func TestGoneCluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Apply()
	closed := httptest.NewServer(nil)
	closed.Close()
	w.Provider(fmt.Sprintf("kubernetes = { host = %q }", closed.URL))
	w.PlanFails().Has("If the cluster is dead for good, set gone = true")

	proxy.Requests()
	w.Provider("kubernetes = {\ngone = true\n" + proxy.Settings() + "\n}")
	w.PlanIsEmpty()
	w.Destroy()
	require.Nil(t, w.State("test"))
	require.Empty(t, proxy.Requests())
}
