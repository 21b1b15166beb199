resource "kubewright_vm_snapshot" "before_upgrade" {
  name = "before-upgrade"
  vm   = "build"
}
