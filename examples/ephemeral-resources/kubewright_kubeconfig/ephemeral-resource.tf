ephemeral "kubewright_kubeconfig" "admin" {
  host = kubewright_kubeadm_node.cp1.host
}

# You can pass the credentials to any provider that accepts a kubeconfig, or an address and certificates.
provider "kubewright" {
  alias      = "direct"
  kubernetes = { config_content = ephemeral.kubewright_kubeconfig.admin.content }
}
