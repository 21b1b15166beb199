variable "cluster" {
  description = "A key of the provider's clusters. Defaults to the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait until KubeVirt and CDI are Available."
  type        = bool
  default     = true
}

variable "timeout" {
  description = "How long each of them may take to become Available."
  type        = string
  default     = "20m"
}

variable "emulation" {
  description = "Run VMs in software, slowly, on nodes without /dev/kvm."
  type        = bool
  default     = false
}

variable "feature_gates" {
  description = "KubeVirt's feature gates to turn on."
  type        = list(string)
  default     = []
}

variable "kubevirt_version" {
  description = "The KubeVirt release. Upgrade by one minor version at a time."
  type        = string
  default     = "v1.9.0"
}

variable "cdi_version" {
  description = "The CDI release."
  type        = string
  default     = "v1.66.0"
}

variable "kubevirt_manifest" {
  description = "A path or URL of kubevirt-operator.yaml, to use instead of kubevirt_version's."
  type        = string
  default     = null
}

variable "cdi_manifest" {
  description = "A path or URL of cdi-operator.yaml, to use instead of cdi_version's."
  type        = string
  default     = null
}
