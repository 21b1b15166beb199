variable "cluster" {
  description = "A key of the provider's clusters. Defaults to the default cluster."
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
  description = "Limit the operator and its rights to these namespaces, which must exist. Defaults to the whole cluster."
  type        = set(string)
  default     = []
}

variable "log_level" {
  description = "error, info, debug, or a number from 1 up for more detail."
  type        = string
  default     = "info"
}

variable "replicas" {
  description = "The operator's pods, of which one leads."
  type        = number
  default     = 1
}

variable "resources" {
  description = "Requests and limits, merged over the chart's, such as { limits = { memory = \"256Mi\" } }."
  type        = map(map(string))
  default     = {}
}

variable "node_selector" {
  description = "The labels of the nodes that may run the operator."
  type        = map(string)
  default     = {}
}

variable "tolerations" {
  description = "A list of the operator's tolerations, in Kubernetes' own spelling."
  type        = any
  default     = []
}

variable "metrics_service" {
  description = "The type and port of the Service in front of the operator's metrics."
  type        = object({ type = optional(string, "ClusterIP"), port = optional(number, 8080) })
  default     = {}
}

variable "values" {
  description = "More chart values, as YAML texts. They win over the other inputs."
  type        = list(string)
  default     = []
}

variable "repository" {
  description = "The chart repository: an http(s):// or oci:// address."
  type        = string
  default     = "https://lightrun-platform.github.io/lightrun-k8s-operator"
}

variable "chart" {
  description = "A chart folder, archive or URL to install instead of the repository's chart."
  type        = string
  default     = null
}

variable "chart_version" {
  description = "The chart's version. Defaults to 0.4.5, or to any version when chart is set."
  type        = string
  default     = null
}
