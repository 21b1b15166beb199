list "kubewright_local_volume" "all" {
  provider = kubewright
}
