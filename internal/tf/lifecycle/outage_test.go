package lifecycle_test

import (
	"fmt"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tunneltest"
)

const clusterIsDown = "The cluster is down, so its resources were not refreshed"

func newKubeadmCluster(t *testing.T, uid string) *tunneltest.Cluster {
	stub, err := url.Parse(tftest.NewAPIServer(t, uid, nil).URL)
	require.NoError(t, err)
	return tunneltest.NewCluster(t, httputil.NewSingleHostReverseProxy(stub))
}

// tunnelled is a resource that was applied through the first of two control planes.
type tunnelled struct {
	*tftest.Instance
	driver  *driver
	cluster *tunneltest.Cluster
	a, b    *tunneltest.ControlPlane
}

func newTunnelled(t *testing.T) tunnelled {
	r := tunnelled{driver: &driver{}, cluster: newKubeadmCluster(t, "first")}
	r.a = r.cluster.ControlPlane("a")
	r.b = r.cluster.ControlPlane("b")
	r.Instance = tftest.Resource(t, newResource(r.driver), r.block(`from_host = "a"`))
	r.Apply(named).Succeeded()
	r.Provider = r.block(`from_hosts = ["a", "b"]`)
	return r
}

func (r tunnelled) block(source string) string {
	return fmt.Sprintf("kubernetes = { %s }, hosts = { %s, %s }", source, r.a.Entry(), r.b.Entry())
}

func TestOtherControlPlanesAreTheSameCluster(t *testing.T) {
	r := newTunnelled(t)
	stored := string(r.Private)
	for _, hosts := range []string{`["a", "b"]`, `["b", "a"]`, `["b"]`} {
		r.Provider = r.block("from_hosts = " + hosts)
		require.Empty(t, r.Refresh().Succeeded().Warnings)
		r.PlanIsEmpty(named)
		require.Equal(t, stored, string(r.Private))
	}
}

func TestExpiredCertificatesLeaveStateAsItIs(t *testing.T) {
	r := newTunnelled(t)
	stored := string(r.Private)
	r.a.ExpireAdmin()
	r.b.ExpireAdmin()
	warnings := r.Refresh().Succeeded().Warnings
	require.Contains(t, warnings, clusterIsDown)
	require.Contains(t, warnings, "admin.conf on b expired on")
	r.PlanIsEmpty(named)
	require.True(t, r.driver.lastPlan.IsUnchanged())
	require.Equal(t, stored, string(r.Private))
	r.Destroy().FailedWith("the cluster's certificates have expired")
	require.Empty(t, r.driver.calls)

	clusters := tftest.Configure(t, r.Provider).Clusters
	require.Len(t, clusters.Outage(t.Context(), types.StringNull()).Warnings, 1)
	require.Empty(t, clusters.Outage(t.Context(), types.StringNull()).Warnings)
}

func TestWipedClusterIsAppliedAgain(t *testing.T) {
	for uid, warning := range map[string]string{"first": "", "second": "This is another cluster"} {
		r := newTunnelled(t)
		state := r.State
		r.a.Reset()
		r.b.Reset()
		require.Contains(t, r.Refresh().Succeeded().Warnings, clusterIsDown)
		require.True(t, r.State.RawEquals(state))
		r.PlanDestroy().Succeeded()
		r.Destroy().FailedWith("a has no /etc/kubernetes/admin.conf", "gone = true")
		require.Empty(t, r.driver.calls)

		// The plan during the apply must agree with the first, although the cluster is back by then.
		r.Plan(named).Succeeded()
		require.False(t, r.driver.lastPlan.ClusterKnown)
		r.a.Join(newKubeadmCluster(t, uid))
		warnings := r.Apply(named).Succeeded().Warnings
		require.False(t, r.driver.lastPlan.ClusterKnown)
		require.Contains(t, warnings, warning)
		require.Equal(t, warning == "", warnings == "")

		require.Empty(t, r.Refresh().Succeeded().Warnings)
		r.PlanIsEmpty(named)
		require.True(t, r.driver.lastPlan.IsUnchanged())
	}
}

func TestUnreachableHostIsNoOutage(t *testing.T) {
	r := newTunnelled(t)
	r.a.Reset()
	r.Provider = fmt.Sprintf(`kubernetes = { from_hosts = ["a", "b"] }, hosts = { %s, b = {} }`, r.a.Entry())
	r.Refresh().FailedWith("a has no /etc/kubernetes/admin.conf", "cannot connect to b", "gone = true")
}
