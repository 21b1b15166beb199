output "namespace" {
  description = "The operator's namespace."
  value       = kubewright_helm_release.operator.namespace
}
