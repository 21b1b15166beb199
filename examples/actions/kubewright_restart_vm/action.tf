# terraform apply -invoke action.kubewright_restart_vm.build
action "kubewright_restart_vm" "build" {
  config {
    name    = "build"
    timeout = "5m"
  }
}
