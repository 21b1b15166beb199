package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// login is a way into a cluster.
type login struct {
	cluster *acctest.Cluster
	token   string
}

func writeKubeconfig(t *testing.T, w *acctest.Workspace, file, current string, contexts map[string]login) {
	config := api.NewConfig()
	config.CurrentContext = current
	for name, l := range contexts {
		config.Clusters[name] = &api.Cluster{Server: l.cluster.Config.Host, CertificateAuthorityData: l.cluster.Config.CAData}
		config.AuthInfos[name] = &api.AuthInfo{
			Token:                 l.token,
			ClientCertificateData: l.cluster.Config.CertData,
			ClientKeyData:         l.cluster.Config.KeyData,
		}
		if l.token != "" {
			config.AuthInfos[name] = &api.AuthInfo{Token: l.token}
		}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	require.NoError(t, clientcmd.WriteToFile(*config, w.Path(file)))
}

func TestResourceKnowsItsCluster(t *testing.T) {
	t.Parallel()
	second := acctest.OwnCluster(t)
	const (
		switched = `is on the cluster of the context "prod", but the kubeconfig's current context is now "staging"`
		another  = "This is another cluster"
		rules    = `{apiGroups: [""], resources: [secrets], verbs: [get, list, create, patch, delete]}`
	)
	for _, rights := range []string{"all rights", "rights in one namespace"} {
		t.Run(rights, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.UseNewTerraform() // 1.11 finds changes in every -refresh-only plan.
			other := second.For(t)
			other.Namespace = w.Namespace
			other.Create(acctest.Namespace("$NS"))
			prod, staging := login{w.Cluster, w.Config.BearerToken}, login{other, other.Config.BearerToken}
			if rights != "all rights" {
				prod.token, staging.token = w.TokenWith("Role", rules), other.TokenWith("Role", rules)
			}
			both := map[string]login{"prod": prod, "staging": staging, "renamed": prod}
			writeKubeconfig(t, w, "config", "prod", both)
			w.Provider(`kubernetes = { config_path = "config" }`)
			w.Blueprint("blueprint", "", acctest.Secret("s", "1"))
			w.Chart(acctest.NewChart("1.0.0", acctest.Secret("released", "1")))
			w.Release("test", localChart)
			w.Apply()
			w.Run(0, "plan", "-refresh-only", "-detailed-exitcode")
			w.Run(0, "plan", "-destroy", "-out", "destroy")

			writeKubeconfig(t, w, "config", "renamed", both)
			w.Run(0, "plan", "-refresh-only", "-detailed-exitcode")

			writeKubeconfig(t, w, "config", "staging", both)
			w.ApplyFails().Has(switched, `config_context = "staging"`)
			w.Run(1, "destroy", "-auto-approve").Has(switched)
			w.Run(1, "destroy", "-auto-approve", "-refresh=false").Has(switched)
			w.ApplyFails("destroy").Has(switched)
			require.Empty(t, other.List("Secret", ""))
			require.NotNil(t, w.State("test"))

			// The same context in a file that the environment names is no rebuild.
			writeKubeconfig(t, w, "elsewhere", "prod", map[string]login{"prod": staging})
			w.Provider("")
			w.Env = []string{"KUBECONFIG=elsewhere"}
			w.PlanFails().Has("the environment now names another kubeconfig")
			w.Env = nil

			w.Provider(`kubernetes = { config_path = "config", config_context = "staging" }`)
			w.Apply().Has(another, "The first is left as it is")
			require.NotNil(t, other.Get("Secret/released"))
			require.NotNil(t, w.Get("Secret/released"))

			// The context is rebuilt.
			writeKubeconfig(t, w, "config", "staging", map[string]login{"staging": prod})
			w.Provider(`kubernetes = { config_path = "config" }`)
			w.Destroy().Has(another)
			require.NotNil(t, other.Get("Secret/s"))
		})
	}
}
