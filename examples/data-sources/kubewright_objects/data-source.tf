data "kubewright_objects" "system" {
  kind           = "Namespace"
  label_selector = "kubernetes.io/metadata.name in (kube-system, kube-public)"
}

output "namespaces" {
  value = join(", ", [for namespace in data.kubewright_objects.system.objects : namespace.metadata.name])
}
