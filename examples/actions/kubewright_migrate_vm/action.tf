# terraform apply -invoke action.kubewright_migrate_vm.build
action "kubewright_migrate_vm" "build" {
  config {
    name = "build"
    node = "node2" # leave it out to let the scheduler choose
  }
}
