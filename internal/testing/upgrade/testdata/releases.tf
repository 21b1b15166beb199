resource "kubewright_helm_release" "app" {
  name          = "app"
  namespace     = "$NS"
  chart         = "./app"
  values        = ["step: ${local.step}"]
  set_sensitive = [{ name = "password", value = "password-${local.step}" }]
}

resource "kubewright_helm_release" "plain" {
  name      = "plain"
  namespace = "$NS"
  chart     = "./small"
  set       = [{ name = "key", value = "plain-${local.step}" }]
}

resource "kubewright_helm_release" "write_only" {
  name            = "write-only"
  namespace       = "$NS"
  chart           = "./small"
  set_wo          = [{ name = "key", value = "hidden-${local.step}" }]
  set_wo_revision = local.step
}
