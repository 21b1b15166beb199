output "namespace" {
  description = "The manager's namespace."
  value       = kubewright_helm_release.manager.namespace
}
