resource "kubewright_container_vm" "dev" {
  name                = "dev"
  namespace           = "$NS"
  image               = local.image
  ssh_authorized_keys = [local.key]
  password_wo         = "secret"
  wo_version          = "1"
  home                = { capacity = "1Gi", volume_name = "$NS-dev-home" }
  service             = { port = 2200 + local.step }
}
