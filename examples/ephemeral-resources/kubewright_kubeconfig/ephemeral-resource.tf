ephemeral "kubewright_kubeconfig" "admin" {
  host = kubewright_kubeadm_node.cp1.host
}

# Any provider that takes a kubeconfig, or an address and certificates, can be given these.
provider "kubewright" {
  alias      = "direct"
  kubernetes = { config_content = ephemeral.kubewright_kubeconfig.admin.content }
}
