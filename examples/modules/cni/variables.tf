variable "cluster" {
  description = "A key of the provider's clusters. Defaults to the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait until the plugin runs on every node."
  type        = bool
  default     = true
}

variable "plugin" {
  description = "flannel, calico or canal. A running cluster cannot change it."
  type        = string
  default     = "flannel"

  validation {
    condition     = contains(["flannel", "calico", "canal"], var.plugin)
    error_message = "plugin must be flannel, calico or canal."
  }
}

variable "pod_cidr" {
  description = "The IPv4 range for pods, as given to kubeadm. A running cluster cannot change it."
  type        = string
  default     = "10.244.0.0/16"

  validation {
    condition     = can(cidrnetmask(var.pod_cidr))
    error_message = "pod_cidr must be an IPv4 range, such as 10.244.0.0/16."
  }
}

variable "interface" {
  description = "The network interface for traffic between nodes. Without it, the plugin picks one."
  type        = string
  default     = null

  validation {
    condition     = var.interface == null || can(regex("^[\\w.-]{1,15}$", var.interface))
    error_message = "interface must be the name of one network interface, such as eth1."
  }
}

variable "flannel_version" {
  description = "The flannel release."
  type        = string
  default     = "v0.28.9"
}

variable "calico_version" {
  description = "The Calico release, for calico and canal."
  type        = string
  default     = "v3.32.1"
}

variable "manifest" {
  description = "A path or URL of kube-flannel.yml, calico.yaml or canal.yaml, to use instead of the release's."
  type        = string
  default     = null
}
