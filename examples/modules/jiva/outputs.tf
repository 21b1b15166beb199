output "namespace" {
  description = "The operator's namespace. Resources that use this output are destroyed before the operator."
  value       = kubewright_helm_release.jiva.namespace
}

output "storage_class" {
  description = "The StorageClass to use in PVCs. Resources that use this output are destroyed before the operator."
  value       = var.storage_class
  depends_on  = [kubewright_helm_release.jiva]
}
