variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait for the operator's pod."
  type        = bool
  default     = true
}

variable "namespace" {
  description = "The operator's namespace."
  type        = string
  default     = "lightrun-operator"
}

variable "watch_namespaces" {
  description = <<-EOT
    Restrict the operator and its permissions to these existing namespaces. By default, it watches the whole cluster.
  EOT
  type        = set(string)
  default     = []
}

variable "log_level" {
  description = "The operator's log level: error, info, debug, or a positive number for more detail."
  type        = string
  default     = "info"
}

variable "replicas" {
  description = "The number of operator pods. They elect a leader."
  type        = number
  default     = 1
}

variable "resources" {
  description = <<-EOT
    The operator's requests and limits, merged over the chart's defaults, such as { limits = { memory = "256Mi" } }.
  EOT
  type        = map(map(string))
  default     = {}
}

variable "node_selector" {
  description = "The labels of the nodes that may run the operator."
  type        = map(string)
  default     = {}
}

variable "tolerations" {
  description = "The operator's tolerations, as a list of objects with Kubernetes' field names."
  type        = any
  default     = []
}

variable "metrics_service" {
  description = "The type and port of the Service in front of the operator's metrics."
  type        = object({ type = optional(string, "ClusterIP"), port = optional(number, 8080) })
  default     = {}
}

variable "values" {
  description = "Additional chart values, as YAML texts. They override the other variables."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address."
  type        = string
  default     = "https://lightrun-platform.github.io/lightrun-k8s-operator"
}

variable "chart" {
  description = "A chart directory, archive or URL to install instead of the chart from the repository."
  type        = string
  default     = null
}

variable "chart_version" {
  description = "The chart's version. Defaults to 0.4.5, or to any version when chart is set."
  type        = string
  default     = null
}
