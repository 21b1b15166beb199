list "kubewright_container_vm" "all" {
  provider = kubewright
}
