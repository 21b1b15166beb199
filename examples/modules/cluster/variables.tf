variable "cluster" {
  description = <<-EOT
    The entry in the provider's clusters whose from_host is the first control plane. Omit it to use the default cluster.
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
  description = "The Kubernetes version and any mirrors, passed to the kubernetes argument of kubewright_host_setup."
  type        = any
  default     = { version = "1.34" }
}

variable "control_plane_endpoint" {
  description = <<-EOT
    The address of a load balancer in front of the control planes. Defaults to the first control plane's name in hosts,
    which must then be its address.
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

variable "on_destroy" {
  description = <<-EOT
    Set to reset to make a destroy wipe the cluster from the hosts. With keep, a destroy removes only the pod network.
  EOT
  type        = string
  default     = "keep"
}

variable "rejoin_through" {
  description = <<-EOT
    If the first control plane was reset or rebuilt, set this to a running control plane for one apply to rejoin it.
  EOT
  type        = string
  default     = null
}
