# Creates a VM on which to install Windows 11 from an ISO. The cluster needs KubeVirt, CDI and a default StorageClass.
#
# 1. Apply, and open the screen with `virtctl vnc windows`. Press a key to boot from the CD-ROM. If you are too late,
#    send Ctrl-Alt-Del.
# 2. When the installer finds no disk, load the driver in viostor\w11\amd64 from the second CD-ROM. When it finds no
#    network, load the one in NetKVM\w11\amd64.
# 3. In Windows, run virtio-win-guest-tools.exe from that CD-ROM, which installs the guest agent.
# 4. Apply with -var installed=true, which waits for the agent and prints the VM's address.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "iso" {
  description = <<-EOT
    The URL of your Windows 11 ISO, and its checksum as sha256:<digest>. If the server asks for a password, secret_name
    names a Secret with the keys accessKeyId (the user) and secretKey (the password).
  EOT
  type        = object({ url = string, checksum = string, secret_name = optional(string) })
}

variable "drivers_image" {
  description = "A container disk with the virtio drivers for Windows."
  type        = string
  default     = "quay.io/kubevirt/virtio-container-disk:v1.9.0"
}

variable "namespace" {
  description = "The VM's namespace, which must exist."
  type        = string
  default     = "default"
}

variable "storage_class" {
  description = "The StorageClass of the VM's disks, if it is not the default one."
  type        = string
  default     = null
}

variable "installed" {
  description = "Set this once Windows and its guest agent are installed."
  type        = bool
  default     = false
}

resource "kubewright_kubevirt_vm" "windows" {
  name      = "windows"
  namespace = var.namespace
  cpu_cores = 2
  memory    = "8Gi"
  firmware  = "efi-secure-boot"
  tpm       = true # This also keeps the EFI variables, in which Windows registers its boot loader.

  # The firmware skips the system disk while that is blank, so the VM boots the installer only until it has run.
  disks = [
    { name = "system", capacity = "80Gi", storage_class = var.storage_class, boot_order = 1 },
    {
      name          = "installer"
      type          = "cdrom"
      boot_order    = 2
      capacity      = "10Gi"
      storage_class = var.storage_class
      image_url     = var.iso.url
      checksum      = var.iso.checksum
      secret_name   = var.iso.secret_name
    },
    { name = "drivers", type = "cdrom", container_disk = var.drivers_image },
  ]

  service        = { type = "NodePort", ports = [{ name = "rdp", port = 3389 }] }
  wait_for_guest = var.installed
  timeouts       = { create = "45m" }

  overrides = {
    spec = { template = { spec = {
      terminationGracePeriodSeconds = 600 # Windows may install updates as it shuts down.
      domain = {
        features = { hyperv = { relaxed = {}, vapic = {}, spinlocks = { spinlocks = 8191 } } }
        devices  = { inputs = [{ name = "tablet", type = "tablet", bus = "usb" }] } # for an exact pointer over VNC
      }
    } } }
  }
}

output "ip_addresses" {
  description = "The VM's addresses in the cluster."
  value       = kubewright_kubevirt_vm.windows.interfaces[0].ip_addresses
}

output "remote_desktop" {
  description = "Where to connect, once you have turned Remote Desktop on in Windows."
  value       = one([for endpoint in kubewright_kubevirt_vm.windows.endpoints : "${endpoint.address}:${endpoint.port}"])
}
