variable "cluster" {
  description = "A key of the provider's clusters. Defaults to the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait for the operator and the CSI driver."
  type        = bool
  default     = true
}

variable "namespace" {
  description = "The operator's namespace. If it exists already, it must allow privileged pods."
  type        = string
  default     = "openebs"
}

variable "storage_class" {
  description = "The name of the StorageClass to create for Jiva volumes."
  type        = string
  default     = "openebs-jiva-csi-default"
}

variable "default_storage_class" {
  description = "Make that class the cluster's default."
  type        = bool
  default     = false
}

variable "replicas" {
  description = "The copies of each new volume of that class. Each needs a node of its own."
  type        = number
  default     = 3

  validation {
    condition     = var.replicas >= 1 && floor(var.replicas) == var.replicas
    error_message = "replicas must be a whole number, 1 or more."
  }
}

variable "replica_storage_class" {
  description = "An existing StorageClass for the copies. Without one, a hostpath provisioner and its class openebs-hostpath are installed."
  type        = string
  default     = null
}

variable "kubelet_dir" {
  description = "The kubelet's root folder on the nodes."
  type        = string
  default     = "/var/lib/kubelet"
}

variable "values" {
  description = "More chart values, as YAML texts. They win over the other inputs."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address."
  type        = string
  default     = "https://openebs-archive.github.io/jiva-operator"
}

variable "chart" {
  description = "A chart folder, archive or URL to install instead of the repository's chart."
  type        = string
  default     = null
}

variable "chart_version" {
  description = "The chart's version. Defaults to 3.6.0, or to any version when chart is set."
  type        = string
  default     = null
}
