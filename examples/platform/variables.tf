variable "inventory" {
  description = <<-EOT
    The hosts' addresses. Ranges such as 192.0.2.[11:13] are expanded. The first control plane creates the cluster.
  EOT
  type        = object({ control_plane = list(string), workers = optional(list(string), []) })
}

variable "retired" {
  description = "Addresses that you removed from the inventory. Keep a host here until you have applied its removal."
  type        = set(string)
  default     = []
}

variable "gone" {
  description = <<-EOT
    Addresses of dead hosts that you removed from the inventory. Their nodes are removed from the cluster.
  EOT
  type        = set(string)
  default     = []
}

variable "ssh" {
  description = <<-EOT
    The SSH settings for all hosts. The hosts' keys must be in known_hosts, unless accept_new_host_key is set.
  EOT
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

variable "kubernetes" {
  description = <<-EOT
    The Kubernetes version and any mirrors, passed to the kubernetes argument of kubewright_host_setup. Without a
    version, a new cluster gets 1.36, and a running cluster keeps the version that it has.
  EOT
  type        = any
  default     = {}
}

variable "proxy" {
  description = "An HTTP proxy for the hosts' packages and images, passed to each kubewright_host_setup."
  type        = object({ url = string, no_proxy = optional(list(string)) })
  default     = null
}

variable "virtual_ip" {
  description = "A free address in the control planes' subnet, at which all nodes reach whichever of them is healthy."
  type        = string
  default     = null
}

variable "control_plane_endpoint" {
  description = "The address of a load balancer in front of the control planes, or a DNS name for virtual_ip."
  type        = string
  default     = null
}

variable "kubeadm_config" {
  description = "kubeadm configuration as YAML, for settings that have no variable here."
  type        = string
  default     = null
}

variable "cni_manifest" {
  description = "The path or URL of a copy of the pod network's manifest, for a site without internet access."
  type        = string
  default     = null
}

variable "node_ips" {
  description = <<-EOT
    The address for traffic between nodes, keyed by host. Set it if that is not on the interface with the default route.
  EOT
  type        = map(string)
  default     = {}
}

variable "cni_interface" {
  description = "The network interface for the pod network's traffic between nodes. Set it together with node_ips."
  type        = string
  default     = null
}

variable "upgrade" {
  description = "Limits for rolling out an upgrade or new settings, passed to each kubewright_kubeadm_node."
  type        = object({ max_unavailable = optional(number), drain_timeout = optional(string) })
  default     = null
}

variable "renew_certificates_before" {
  description = "How long before the certificates expire a plan shows their renewal. Defaults to 2160h, which is 90 days."
  type        = string
  default     = null
}

variable "restore_from" {
  description = "The path of a backup from which to rebuild the cluster, if none of its control planes is left."
  type        = string
  default     = null
}

variable "on_destroy" {
  description = <<-EOT
    Set to reset to make a destroy wipe the cluster from the hosts. With keep, a destroy removes the platform and the
    pod network, and the nodes keep running.
  EOT
  type        = string
  default     = "keep"
}

variable "public_key" {
  description = "The SSH public key that may log in to the VM and to the container VM."
  type        = string
}

variable "secrets" {
  description = "The passwords for Grafana, and for MinIO if it is installed. They are kept out of plans and state."
  type        = object({ grafana_password = string, minio_password = optional(string) })
  ephemeral   = true
}

variable "minio" {
  description = <<-EOT
    Whether to install MinIO, which is no longer maintained. By default, it is installed only if its directory under
    disk_path has data. With false it is uninstalled, and its PVC and that directory stay.
  EOT
  type        = bool
  default     = null
}

variable "disk_path" {
  description = "The directory that holds all local volumes, on the last host of the inventory."
  type        = string
  default     = "/mnt/disk1"
}

variable "vm_image_url" {
  description = "The URL of the VM's cloud image."
  type        = string
  default     = "https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img"
}

variable "container_vm_image" {
  description = "A container image with the OpenSSH server, such as the image built from ../container-vm/Dockerfile."
  type        = string
}

variable "emulation" {
  description = "Use software emulation for the VM, for hosts without /dev/kvm."
  type        = bool
  default     = false
}

variable "mirrors" {
  description = "Copies of the operators' manifests, and a chart repository, for a site without access to the internet."
  type        = object({ kubevirt_manifest = optional(string), cdi_manifest = optional(string), charts = optional(string) })
  default     = {}
}
