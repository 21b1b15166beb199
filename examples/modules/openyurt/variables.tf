variable "cluster" {
  description = "A key of the provider's clusters. Defaults to the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait for the manager's pod."
  type        = bool
  default     = true
}

variable "manager" {
  description = "yurt-manager, which has YurtAppSet, or the archived yurt-app-manager, which has UnitedDeployment."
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
  description = "Let yurt-manager 1.7 convert each node that joins an Edge pool: that cordons it, points its kubelet at YurtHub and restarts its containers."
  type        = bool
  default     = false
}

variable "require_control_plane" {
  description = "Run yurt-manager on a control-plane node only. Set it to false on a managed cluster, which has none."
  type        = bool
  default     = true
}

variable "values" {
  description = "More chart values, as YAML texts. They win over the other inputs."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address. Defaults to the one that publishes the manager."
  type        = string
  default     = null
}

variable "chart" {
  description = "A chart folder, archive or URL to install instead of the repository's chart."
  type        = string
  default     = null
}

variable "chart_version" {
  description = "The chart's version. Defaults to 1.7.0 for yurt-manager and 0.1.3 for yurt-app-manager, or to any version when chart is set."
  type        = string
  default     = null
}
