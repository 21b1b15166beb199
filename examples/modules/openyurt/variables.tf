variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait for the manager's pod."
  type        = bool
  default     = true
}

variable "manager" {
  description = <<-EOT
    The manager to install: yurt-manager for YurtAppSet, or the archived yurt-app-manager for UnitedDeployment.
  EOT
  type        = string
  default     = "yurt-manager"

  validation {
    condition     = contains(["yurt-manager", "yurt-app-manager"], var.manager)
    error_message = "manager must be yurt-manager or yurt-app-manager."
  }
}

variable "namespace" {
  description = "The manager's namespace."
  type        = string
  default     = "kube-system"
}

variable "convert_nodes" {
  description = <<-EOT
    Let yurt-manager 1.7 convert each node that joins an Edge pool. Conversion cordons the node, points its kubelet at
    YurtHub and restarts its containers.
  EOT
  type        = bool
  default     = false
}

variable "require_control_plane" {
  description = <<-EOT
    Run yurt-manager only on control plane nodes. Set this to false on a managed cluster, which has no such nodes.
  EOT
  type        = bool
  default     = true
}

variable "values" {
  description = "Additional chart values, as YAML texts. They override the other variables."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address. Defaults to the manager's official repository."
  type        = string
  default     = null
}

variable "chart" {
  description = "A chart directory, archive or URL to install instead of the chart from the repository."
  type        = string
  default     = null
}

variable "chart_version" {
  description = <<-EOT
    The chart's version. Defaults to 1.7.0 for yurt-manager and 0.1.3 for yurt-app-manager, or to any version when chart
    is set.
  EOT
  type        = string
  default     = null
}
