variable "kubeconfig" {
  description = "The path of the cluster's kubeconfig."
  type        = string
  default     = "~/.kube/config"
}

variable "hosts" {
  description = "The addresses of the nodes that run pods, to prepare over SSH. Leave it empty if they are prepared."
  type        = set(string)
}

variable "ssh" {
  description = <<-EOT
    The SSH settings for all hosts. The hosts' keys must be in known_hosts, unless accept_new_host_key is set.
  EOT
  default     = null
  type = object({
    user                = string
    private_key_path    = optional(string)
    agent               = optional(bool)
    port                = optional(number)
    known_hosts_path    = optional(string)
    accept_new_host_key = optional(bool)
  })
}

variable "sudo_password" {
  description = "The user's sudo password, if sudo requires a password."
  type        = string
  default     = null
  ephemeral   = true
}

variable "public_key" {
  description = "The SSH public key that may log in to the VM."
  type        = string
}

variable "snapshots" {
  description = "The names of the VM's snapshots. Adding a name takes a snapshot, and removing a name deletes it."
  type        = set(string)
  default     = []
}

variable "replicas" {
  description = "The number of replicas of the VM's disk. Each replica needs its own node."
  type        = number
  default     = 3
}

variable "image_url" {
  description = "The URL of the VM's cloud image."
  type        = string
  default     = "https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img"
}

variable "emulation" {
  description = "Use software emulation for the VM, for nodes without /dev/kvm."
  type        = bool
  default     = false
}

variable "install_snapshot_controller" {
  description = "Install the CSI snapshot controller. Set this to false if the cluster already has one."
  type        = bool
  default     = true
}

variable "mirrors" {
  description = "Copies of the manifests, and a chart repository, for a site without access to the internet."
  default     = {}
  type = object({
    charts              = optional(string)
    snapshot_controller = optional(string)
    kubevirt_manifest   = optional(string)
    cdi_manifest        = optional(string)
  })
}
