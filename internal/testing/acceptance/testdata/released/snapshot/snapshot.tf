resource "kubewright_vm_snapshot" "before" {
  name = "before"
  vm   = "vm"
}
