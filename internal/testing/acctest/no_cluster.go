package acctest

import "testing"

// WorkspaceWithoutCluster returns a workspace with no provider block, for a configuration that makes its own cluster
// on test hosts. The methods that it has from Cluster must not be called.
func WorkspaceWithoutCluster(t testing.TB) *Workspace {
	t.Helper()
	w := WorkspaceOn(&Cluster{t: t, disposable: true})
	w.Remove("provider")
	return w
}
