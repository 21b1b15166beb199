# terraform apply -invoke action.kubewright_restore_vm.build
action "kubewright_restore_vm" "build" {
  config {
    name     = "build"
    snapshot = "before-upgrade"
    timeout  = "30m"
  }
}
