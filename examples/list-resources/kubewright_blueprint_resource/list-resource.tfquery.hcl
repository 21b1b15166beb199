list "kubewright_blueprint_resource" "deployments" {
  provider = kubewright

  config {
    kind           = "Deployment"
    label_selector = "tier!=cache"
  }
}
