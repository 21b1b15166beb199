# hosts.tf builds a cluster with a pod network. This file adds KubeVirt, Grafana, a VM and a container VM.

locals {
  storage_host = reverse(concat(module.inventory.groups.control_plane, module.inventory.groups.workers))[0]
  storage_node = module.cluster.node_names[local.storage_host]
  local_disk   = { for name in ["grafana", "minio"] : name => { host = local.storage_host, node = local.storage_node, path = "${var.disk_path}/${name}" } }
}

module "kubevirt" {
  source            = "../modules/kubevirt"
  emulation         = var.emulation
  kubevirt_manifest = var.mirrors.kubevirt_manifest
  cdi_manifest      = var.mirrors.cdi_manifest

  depends_on = [module.cluster]
}

# MinIO is archived, so a new platform does not get it. A platform that has stored data in it keeps it.
data "kubewright_ssh_host" "minio_data" {
  count = var.minio == null ? 1 : 0
  host  = local.storage_host

  steps = [{
    name = "look for MinIO's data"
    sudo = true
    env  = { DIRECTORY = "${var.disk_path}/minio" }
    run  = "if [ -e \"$DIRECTORY\" ]; then find \"$DIRECTORY/\" -mindepth 1 ! -name lost+found -print -quit; fi"
  }]
}

locals {
  has_minio = var.minio != null ? var.minio : data.kubewright_ssh_host.minio_data[0].step_outputs[0] != ""
}

module "addons" {
  source  = "../modules/addons"
  grafana = { repository = var.mirrors.charts, local_disk = local.local_disk.grafana }
  minio   = local.has_minio ? { repository = var.mirrors.charts, local_disk = local.local_disk.minio } : null
  secrets = var.secrets

  depends_on = [module.cluster]
}

resource "kubewright_blueprint_resource" "vms" {
  definition = { apiVersion = "v1", kind = "Namespace", metadata = { name = "vms" } }

  depends_on = [module.cluster]
}

# This cluster has no StorageClass, so every PVC needs a local volume. That includes the scratch PVC in which CDI
# converts the qcow2 image.
resource "kubewright_local_volume" "vms" {
  for_each = {
    build-root         = { capacity = "20Gi", owner = "107:107" } # KubeVirt's and CDI's pods run as this user.
    build-root-scratch = { capacity = "25Gi", owner = "107:107" }
    dev-home           = { capacity = "10Gi", owner = null }
  }

  name     = "vms-${each.key}"
  host     = local.storage_host
  node     = local.storage_node
  path     = "${var.disk_path}/vms/${each.key}"
  capacity = each.value.capacity
  owner    = each.value.owner
  claim    = { name = each.key, namespace = "vms" }

  depends_on = [kubewright_blueprint_resource.vms]
}

resource "kubewright_kubevirt_vm" "build" {
  name       = "build"
  namespace  = "vms"
  cpu_cores  = 2
  memory     = "2Gi"
  node       = local.storage_node
  disks      = [{ name = "root", capacity = "20Gi", image_url = var.vm_image_url, volume_name = kubewright_local_volume.vms["build-root"].name }]
  cloud_init = { user = "ubuntu", ssh_authorized_keys = [var.public_key] }
  service    = { type = "NodePort", ports = [{ port = 22 }] }
  timeouts   = { create = "30m" }

  depends_on = [module.kubevirt]
}

resource "kubewright_container_vm" "dev" {
  name                = "dev"
  namespace           = "vms"
  image               = var.container_vm_image
  user                = "ubuntu"
  ssh_authorized_keys = [var.public_key]
  home                = { capacity = "10Gi", volume_name = kubewright_local_volume.vms["dev-home"].name }
  service             = { type = "NodePort" }
}

output "ssh" {
  description = "The ssh commands that log in to the VM and to the container VM."
  value = {
    for name, machine in { build = kubewright_kubevirt_vm.build.endpoints, dev = kubewright_container_vm.dev.endpoints } :
    name => one([for endpoint in machine : "ssh -p ${endpoint.port} ubuntu@${endpoint.address}"])
  }
}
