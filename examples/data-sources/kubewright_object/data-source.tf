data "kubewright_object" "api" {
  kind      = "Service"
  namespace = "default"
  name      = "kubernetes"
}

output "api_address" {
  value = data.kubewright_object.api.object.spec.clusterIP
}
