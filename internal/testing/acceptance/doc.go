// Package acceptance tests the provider binary with the real CLI, API server, kubelets and sshd.
// It is one package because its tests share the cluster's nodes.
package acceptance
