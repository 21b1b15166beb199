variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait until the plugin runs on every node."
  type        = bool
  default     = true
}

variable "plugin" {
  description = "The pod network plugin: flannel, calico or canal. It cannot be changed on a running cluster."
  type        = string
  default     = "flannel"

  validation {
    condition     = contains(["flannel", "calico", "canal"], var.plugin)
    error_message = "plugin must be flannel, calico or canal."
  }
}

variable "pod_cidr" {
  description = "The IPv4 range for pods, which must match kubeadm's. It cannot be changed on a running cluster."
  type        = string
  default     = "10.244.0.0/16"

  validation {
    condition     = can(cidrnetmask(var.pod_cidr))
    error_message = "pod_cidr must be an IPv4 range, such as 10.244.0.0/16."
  }
}

variable "interface" {
  description = "The network interface for traffic between nodes. By default, the plugin chooses an interface."
  type        = string
  default     = null

  validation {
    condition     = var.interface == null || can(regex("^[\\w.-]{1,15}$", var.interface))
    error_message = "interface must be the name of one network interface, such as eth1."
  }
}

variable "flannel_version" {
  description = "The flannel version."
  type        = string
  default     = "v0.28.9"
}

variable "calico_version" {
  description = "The Calico version, used by the plugins calico and canal."
  type        = string
  default     = "v3.32.1"
}

variable "manifest" {
  description = <<-EOT
    The path or URL of a kube-flannel.yml, calico.yaml or canal.yaml to use instead of the published manifest.
  EOT
  type        = string
  default     = null
}
