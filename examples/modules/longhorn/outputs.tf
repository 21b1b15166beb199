output "storage_class" {
  description = "The StorageClass for pods' volumes. Resources that use this output are destroyed before Longhorn."
  value       = "longhorn"
  depends_on  = [kubewright_helm_release.longhorn]
}

output "vm_storage_class" {
  description = <<-EOT
    The StorageClass for the disks of VMs that can migrate. Resources that use this output are destroyed before Longhorn.
  EOT
  value       = kubewright_blueprint_resource.vm_storage_class.definition.metadata.name
  depends_on  = [kubewright_helm_release.longhorn]
}

output "snapshot_class" {
  description = "The VolumeSnapshotClass. Resources that use this output are destroyed before Longhorn."
  value       = kubewright_blueprint_resource.snapshot_class.definition.metadata.name
  depends_on  = [kubewright_helm_release.longhorn]
}
