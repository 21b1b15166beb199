resource "kubewright_host_setup" "host" {
  host       = "h"
  kubernetes = local.kubernetes
  files      = [{ path = "/etc/upgrade", content = "step ${local.step}\n", mode = "0600" }]
  steps = [
    { run = "echo once >>/root/log", sudo = true },
    { name = "changing", run = "echo step $STEP >>/root/log", env = { STEP = local.step }, sudo = true },
  ]
}

resource "kubewright_kubeadm_node" "node" {
  host       = kubewright_host_setup.host.host
  init       = { pod_cidr = "10.244.0.0/16", image_repository = local.registry }
  config     = local.kubeadm_config
  taints     = [{ key = "step", value = local.step, effect = "NoSchedule" }]
  on_destroy = "reset"
}

resource "kubewright_blueprint_resource" "tunnelled" {
  yaml       = "{apiVersion: v1, kind: ConfigMap, metadata: {name: tunnelled}, data: {step: '${local.step}'}}"
  depends_on = [kubewright_kubeadm_node.node]
}
