resource "kubewright_helm_release" "released" {
  name            = "released"
  chart           = "./app"
  description     = "pinned"
  values          = ["{small: 1, large: 86400000, list: [a, 0.5, null]}"]
  set             = [{ name = "key", value = "set" }]
  set_wo_revision = 2
}
