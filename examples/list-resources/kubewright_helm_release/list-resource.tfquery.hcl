list "kubewright_helm_release" "all" {
  provider = kubewright
}
