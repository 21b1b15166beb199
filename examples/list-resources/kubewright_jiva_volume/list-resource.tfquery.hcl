list "kubewright_jiva_volume" "openebs" {
  provider = kubewright

  config {
    namespace = "openebs"
  }
}
