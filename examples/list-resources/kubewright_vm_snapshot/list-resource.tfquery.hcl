list "kubewright_vm_snapshot" "all" {
  provider = kubewright
}
