resource "kubewright_kubeadm_node" "released" {
  host       = "h"
  init       = { pod_cidr = "10.244.0.0/16", image_repository = "10.201.0.1:5000" }
  taints     = [{ key = "example.com/a", effect = "NoSchedule" }]
  on_destroy = "reset"
  config     = <<-YAML
    kind: ClusterConfiguration
    dns: {disabled: true}
    ---
    kind: KubeProxyConfiguration
    conntrack: {maxPerCore: 0}
    oomScoreAdj: 0
  YAML
}
