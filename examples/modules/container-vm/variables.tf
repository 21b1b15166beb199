variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "name" {
  description = "The name of the container VM."
  type        = string
}

variable "namespace" {
  description = "The namespace of the container VM. It must already exist."
  type        = string
  default     = "default"
}

variable "registry" {
  description = "The registry and path that hold the image. The full image name is <registry>/<os>_ssh:<os_version>."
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
  description = "The container's resource requests."
  type        = object({ cpu = optional(string), memory = optional(string), ephemeral_storage = optional(string) })
  default     = { cpu = "100m", memory = "256Mi" }
}

variable "limits" {
  description = "The container's resource limits."
  type        = object({ cpu = optional(string), memory = optional(string), ephemeral_storage = optional(string) })
  default     = { cpu = "4", memory = "4Gi", ephemeral_storage = "4Gi" }
}

variable "node" {
  description = "The name of the Node to run on. By default, the scheduler chooses a node."
  type        = string
  default     = null
}

variable "home" {
  description = "The PVC for a persistent home directory. Without it, all files are lost when the pod is replaced."
  type        = object({ capacity = string, storage_class = optional(string), volume_name = optional(string) })
  default     = null
}

variable "service_type" {
  description = "The type of the SSH Service: NodePort, LoadBalancer or ClusterIP."
  type        = string
  default     = "NodePort"
}
