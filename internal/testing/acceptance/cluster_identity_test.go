package acceptance

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	blueprintresource "github.com/kubewright/terraform-provider-kubewright/internal/resources/blueprint"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/helmrelease"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

// kubeContext is a context of a kubeconfig. Without a token, it has the cluster's admin credentials.
type kubeContext struct {
	cluster *acctest.Cluster
	token   string
}

func writeKubeconfig(t *testing.T, path, current string, contexts map[string]kubeContext) {
	config := api.NewConfig()
	config.CurrentContext = current
	for name, c := range contexts {
		admin := c.cluster.Config
		config.Clusters[name] = &api.Cluster{Server: admin.Host, CertificateAuthorityData: admin.CAData}
		config.AuthInfos[name] = &api.AuthInfo{
			Token:                 admin.BearerToken,
			ClientCertificateData: admin.CertData,
			ClientKeyData:         admin.KeyData,
		}
		if c.token != "" {
			config.AuthInfos[name] = &api.AuthInfo{Token: c.token}
		}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	require.NoError(t, clientcmd.WriteToFile(*config, path))
}

// resourceKnowsItsCluster switches resources between the shared cluster and the workspace's cluster.
func resourceKnowsItsCluster(t *testing.T, second *acctest.Workspace) {
	const rules = `{apiGroups: [""], resources: [secrets], verbs: [get, list, create, patch, delete]}`
	second.Chart(acctest.NewChart("1.0.0", acctest.Secret("s", "1")))
	for name, test := range map[string]struct {
		resource  resource.Resource
		arguments string
	}{
		"blueprint": {blueprintresource.New(), fmt.Sprintf("yaml = %q", acctest.Secret("s", "1"))},
		"release":   {helmrelease.New(), fmt.Sprintf(`name = "test", chart = %q`, second.Path("app"))},
	} {
		for _, rights := range []string{"all rights", "rights in one namespace"} {
			t.Run(name+" with "+rights, func(t *testing.T) {
				prod := kubeContext{cluster: acctest.SharedCluster(t)}
				staging := kubeContext{cluster: second.For(t)}
				staging.cluster.Namespace = prod.cluster.Namespace
				staging.cluster.Create(acctest.Namespace("$NS"))
				if rights != "all rights" {
					prod.token = prod.cluster.TokenWithRules("Role", rules)
					staging.token = staging.cluster.TokenWithRules("Role", rules)
				}
				arguments := prod.cluster.Expand(test.arguments + `, namespace = "$NS"`)
				switchClusters(t, test.resource, arguments, prod, staging)
			})
		}
	}
}

// switchClusters takes a resource that declares Secret/s.
func switchClusters(t *testing.T, resourceType resource.Resource, arguments string, prod, staging kubeContext) {
	const (
		switched = `is on the cluster of the context "prod", but the kubeconfig's current context is now "staging"`
		another  = "This is another cluster"
	)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	currentContext := fmt.Sprintf("kubernetes = { config_path = %q }", kubeconfig)
	contexts := map[string]kubeContext{"prod": prod, "staging": staging, "renamed": prod}
	writeKubeconfig(t, kubeconfig, "prod", contexts)
	r := tftest.Resource(t, resourceType, currentContext)
	applied := r.Apply(arguments).Succeeded().Get()
	r.PlanIsEmpty(arguments)
	require.Equal(t, applied, r.Refresh().Succeeded().Get())
	r.PlanDestroy().Succeeded()

	private := r.Private
	writeKubeconfig(t, kubeconfig, "renamed", contexts)
	require.Equal(t, applied, r.Refresh().Succeeded().Get())
	require.Equal(t, private, r.Private)

	writeKubeconfig(t, kubeconfig, "staging", contexts)
	r.Refresh().FailedWith(switched, `config_context = "staging"`)
	r.PlanDestroy().FailedWith(switched)
	r.Destroy().FailedWith(switched)
	require.Empty(t, staging.cluster.List("Secret", ""))

	r.Provider = fmt.Sprintf(`kubernetes = { config_path = %q, config_context = "staging" }`, kubeconfig)
	r.Refresh().Succeeded()
	require.Regexp(t, another+".*The first is left as it is", r.Apply(arguments).Succeeded().Warnings)
	r.PlanIsEmpty(arguments)
	require.NotNil(t, staging.cluster.Get("Secret/s"))
	require.NotNil(t, prod.cluster.Get("Secret/s"))

	// The same context now leads to another cluster, as it does after a rebuild.
	writeKubeconfig(t, kubeconfig, "staging", map[string]kubeContext{"staging": prod})
	r.Provider = currentContext
	r.Refresh().Succeeded()
	r.PlanDestroy().Succeeded()
	require.Contains(t, r.Destroy().Succeeded().Warnings, another)
	require.NotNil(t, staging.cluster.Get("Secret/s"))
}
