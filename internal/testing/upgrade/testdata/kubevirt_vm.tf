resource "kubewright_kubevirt_vm" "vm" {
  name       = "vm"
  namespace  = "$NS"
  memory     = "1Gi"
  cpu_cores  = local.step
  cloud_init = { user = "someone", password_wo = "secret" }
  wo_version = "1"
  service    = { ports = [{ port = 22 }] }

  disks = [
    { name = "root", capacity = "${local.step}Gi", storage_class = local.class, image_url = "http://images.test/a" },
  ]
}
