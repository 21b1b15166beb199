list "kubewright_node_pool" "all" {
  provider = kubewright
}
