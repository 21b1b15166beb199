variable "cluster" {
  description = "The key in the provider's clusters that has from_host for the first control plane. Defaults to the default cluster."
  type        = string
  default     = null
}

variable "control_planes" {
  description = "Keys of the provider's hosts. The first makes the cluster."
  type        = list(string)
}

variable "workers" {
  description = "Keys of the provider's hosts. Without any, pods run on the control planes."
  type        = list(string)
  default     = []
}

variable "require_kvm" {
  description = "Fail the plan unless each host that runs pods has /dev/kvm."
  type        = bool
  default     = false
}

variable "kubernetes" {
  description = "The kubernetes argument of kubewright_host_setup: the version, and any mirrors."
  type        = any
  default     = { version = "1.34" }
}

variable "control_plane_endpoint" {
  description = "A load balancer in front of the control planes. Defaults to the first one's key, which must then be its address."
  type        = string
  default     = null
}

variable "pod_cidr" {
  description = "The range for pods."
  type        = string
  default     = "10.244.0.0/16"
}

variable "kubeadm_config" {
  description = "kubeadm's own YAML, for whatever has no variable here."
  type        = string
  default     = null
}

variable "cni" {
  description = "flannel, calico or canal."
  type        = string
  default     = "flannel"
}

variable "cni_manifest" {
  description = "A copy of that plugin's manifest, for a site without access to its release."
  type        = string
  default     = null
}

variable "on_destroy" {
  description = "With reset, a destroy wipes the cluster from the hosts. With keep, it removes only the pod network."
  type        = string
  default     = "keep"
}

variable "rejoin_through" {
  description = "Another control plane, through which the first joins again after it was reset or rebuilt."
  type        = string
  default     = null
}
