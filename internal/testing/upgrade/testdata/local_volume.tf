resource "kubewright_local_volume" "data" {
  name     = "$NS"
  host     = "h"
  node     = local.node
  path     = "/mnt/data"
  owner    = "472:0"
  mode     = "750"
  capacity = "${local.step}Gi"
  claim    = { name = "data", namespace = "$NS", create = true }
}
