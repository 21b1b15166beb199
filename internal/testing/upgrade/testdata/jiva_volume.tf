resource "kubewright_jiva_volume" "db" {
  name             = "$NS"
  namespace        = "$NS"
  capacity         = "${local.step}Gi"
  replicas         = 1
  claim            = { name = "data" }
  operator_version = "3.6.0"
}
