variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait until KubeVirt and CDI are Available."
  type        = bool
  default     = true
}

variable "timeout" {
  description = "How long KubeVirt and CDI may each take to become Available."
  type        = string
  default     = "20m"
}

variable "emulation" {
  description = "Use slow software emulation on nodes without /dev/kvm."
  type        = bool
  default     = false
}

variable "feature_gates" {
  description = "KubeVirt's feature gates to turn on, besides Snapshot. ImageVolume is off unless it is listed here."
  type        = list(string)
  default     = []
}

variable "control_planes_only" {
  description = "Run KubeVirt's API and controllers only on control planes, which then need about 2 GiB more memory."
  type        = bool
  default     = false
}

variable "replicas" {
  description = "The number of pods for each of KubeVirt's API, controller and export proxy. It is usually 2."
  type        = number
  default     = null
}

variable "vm_state_storage_class" {
  description = <<-EOT
    The StorageClass for the VMs' TPMs and EFI variables, if it is not the default one. KubeVirt asks it for
    ReadWriteMany filesystems, unless CDI's StorageProfile says that it has only ReadWriteOnce.
  EOT
  type        = string
  default     = null
}

variable "kubevirt_version" {
  description = "The KubeVirt version. Upgrade by one minor version at a time."
  type        = string
  default     = "v1.9.0"
}

variable "cdi_version" {
  description = "The CDI version."
  type        = string
  default     = "v1.66.0"
}

variable "kubevirt_manifest" {
  description = "The path or URL of a kubevirt-operator.yaml to use instead of the published manifest."
  type        = string
  default     = null
}

variable "cdi_manifest" {
  description = "The path or URL of a cdi-operator.yaml to use instead of the published manifest."
  type        = string
  default     = null
}
