variable "network" {
  description = "The NetworkAttachmentDefinition of a network that has a DHCP server, and that you can reach."
  type        = string
}

variable "ssh" {
  description = "The user to create in the VM, and your key. Its public half must be beside it, in a .pub file."
  type        = object({ user = string, private_key_path = string, known_hosts_path = optional(string) })
}

variable "image_url" {
  description = "The URL of the VM's cloud image."
  type        = string
  default     = "https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img"
}

variable "namespace" {
  description = "The VM's namespace, which must exist."
  type        = string
  default     = "default"
}

variable "storage_class" {
  description = "The StorageClass of the VM's disk, if it is not the default one."
  type        = string
  default     = null
}
