variable "cluster" {
  description = "A key of the provider's clusters. Defaults to the default cluster."
  type        = string
  default     = null
}

variable "name" {
  description = "The machine's name."
  type        = string
}

variable "namespace" {
  description = "An existing namespace."
  type        = string
  default     = "default"
}

variable "registry" {
  description = "The registry and path of the image, which is <registry>/<os>_ssh:<os_version>."
  type        = string
}

variable "os" {
  description = "The image's distribution."
  type        = string
  default     = "ubuntu"
}

variable "os_version" {
  description = "The image's tag."
  type        = string
  default     = "24.04"
}

variable "user" {
  description = "The user to log in as."
  type        = string
  default     = "ubuntu"
}

variable "ssh_authorized_keys" {
  description = "The public keys that may log in."
  type        = list(string)
}

variable "requests" {
  description = "What is set aside for it."
  type        = object({ cpu = optional(string), memory = optional(string), ephemeral_storage = optional(string) })
  default     = { cpu = "100m", memory = "256Mi" }
}

variable "limits" {
  description = "The most that it may use."
  type        = object({ cpu = optional(string), memory = optional(string), ephemeral_storage = optional(string) })
  default     = { cpu = "4", memory = "4Gi", ephemeral_storage = "4Gi" }
}

variable "node" {
  description = "The node to run on."
  type        = string
  default     = null
}

variable "home" {
  description = "A home directory that outlives the pod."
  type        = object({ capacity = string, storage_class = optional(string), volume_name = optional(string) })
  default     = null
}

variable "service_type" {
  description = "NodePort, LoadBalancer or ClusterIP."
  type        = string
  default     = "NodePort"
}
