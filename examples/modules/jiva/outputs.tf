output "namespace" {
  description = "The operator's namespace. What refers to it is destroyed before the operator."
  value       = kubewright_helm_release.jiva.namespace
}

output "storage_class" {
  description = "The class for claims. What refers to it is destroyed before the operator."
  value       = var.storage_class
  depends_on  = [kubewright_helm_release.jiva]
}
