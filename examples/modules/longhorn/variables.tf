variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "hosts" {
  description = <<-EOT
    The hosts to prepare for Longhorn, as names in the provider's hosts. List each node that runs pods, or none if the
    nodes are already prepared.
  EOT
  type        = set(string)
  nullable    = false
}

variable "wait" {
  description = "Wait for Longhorn's manager, its CSI driver and the snapshot controller."
  type        = bool
  default     = true
}

variable "namespace" {
  description = "Longhorn's namespace. If it exists already, it must allow privileged pods."
  type        = string
  default     = "longhorn-system"
}

variable "replicas" {
  description = "The number of replicas for each new volume. Each replica needs its own node."
  type        = number
  default     = 3

  validation {
    condition     = var.replicas >= 1 && var.replicas <= 20 && floor(var.replicas) == var.replicas
    error_message = "replicas must be a whole number from 1 to 20."
  }
}

variable "default_storage_class" {
  description = "Make the StorageClass longhorn the cluster's default class."
  type        = bool
  default     = false
}

variable "data_path" {
  description = "The directory for replicas, on an ext4 or XFS filesystem. A change applies only to new nodes."
  type        = string
  default     = "/var/lib/longhorn/"
}

variable "install_snapshot_controller" {
  description = "Install the CSI snapshot controller and its CRDs. Set this to false if the cluster already has them."
  type        = bool
  default     = true
}

variable "snapshot_controller_source" {
  description = "The URL or directory of a copy of the repository kubernetes-csi/external-snapshotter."
  type        = string
  nullable    = false
  default     = "https://raw.githubusercontent.com/kubernetes-csi/external-snapshotter/v8.6.0"
}

variable "values" {
  description = "Additional chart values, as YAML texts. They override the other variables."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address."
  type        = string
  nullable    = false
  default     = "https://charts.longhorn.io"
}

variable "chart" {
  description = "A chart directory, archive or URL to install instead of the chart from the repository."
  type        = string
  default     = null
}

variable "chart_version" {
  description = <<-EOT
    The chart's version. Defaults to 1.12.1, or to any version when chart is set. Upgrade one minor version at a time.
  EOT
  type        = string
  default     = null
}
