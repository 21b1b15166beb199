variable "cluster" {
  description = <<-EOT
    The entry in the provider's clusters whose from_hosts are the control planes. Omit it to use the default cluster.
  EOT
  type        = string
  default     = null
}

variable "control_planes" {
  description = "The control planes, as names in the provider's hosts. The first entry creates the cluster."
  type        = list(string)
}

variable "workers" {
  description = "The workers, as names in the provider's hosts. If there are none, pods run on the control planes."
  type        = list(string)
  default     = []
}

variable "require_kvm" {
  description = "Fail the plan unless each host that runs pods has /dev/kvm."
  type        = bool
  default     = false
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
  description = <<-EOT
    The address of a load balancer in front of the control planes, or a DNS name for virtual_ip. Without either, a new
    cluster's endpoint is the address of its first control plane.
  EOT
  type        = string
  default     = null
}

variable "pod_cidr" {
  description = "The address range for pods."
  type        = string
  default     = "10.244.0.0/16"
}

variable "kubeadm_config" {
  description = "kubeadm configuration as YAML, for settings that have no variable here."
  type        = string
  default     = null
}

variable "cni" {
  description = "The pod network plugin: flannel, calico or canal."
  type        = string
  default     = "flannel"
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

  validation {
    condition     = length(setsubtract(keys(var.node_ips), concat(var.control_planes, var.workers))) == 0
    error_message = "Each key of node_ips must be in control_planes or workers."
  }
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
    Set to reset to make a destroy wipe the cluster from the hosts. With keep, a destroy removes only the pod network.
  EOT
  type        = string
  default     = "keep"
}
