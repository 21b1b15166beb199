list "kubewright_united_deployment" "default" {
  provider = kubewright

  config {
    namespace = "default"
  }
}
