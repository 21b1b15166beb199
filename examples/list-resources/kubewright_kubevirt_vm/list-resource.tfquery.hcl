list "kubewright_kubevirt_vm" "all" {
  provider = kubewright
}
