variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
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
  description = "Make Jiva's StorageClass the cluster's default class."
  type        = bool
  default     = false
}

variable "replicas" {
  description = "The number of replicas for each new volume of the StorageClass. Each replica needs its own node."
  type        = number
  default     = 3

  validation {
    condition     = var.replicas >= 1 && floor(var.replicas) == var.replicas
    error_message = "replicas must be a whole number, 1 or more."
  }
}

variable "replica_storage_class" {
  description = <<-EOT
    An existing StorageClass for the replicas. By default, the module installs a hostpath provisioner and the class
    openebs-hostpath.
  EOT
  type        = string
  default     = null
}

variable "kubelet_dir" {
  description = "The kubelet's root directory on the nodes."
  type        = string
  default     = "/var/lib/kubelet"
}

variable "values" {
  description = "Additional chart values, as YAML texts. They override the other variables."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address."
  type        = string
  default     = "https://openebs-archive.github.io/jiva-operator"
}

variable "chart" {
  description = "A chart directory, archive or URL to install instead of the chart from the repository."
  type        = string
  default     = null
}

variable "chart_version" {
  description = "The chart's version. Defaults to 3.6.0, or to any version when chart is set."
  type        = string
  default     = null
}
