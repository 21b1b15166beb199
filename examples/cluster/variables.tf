variable "inventory" {
  description = "The hosts' addresses. Ranges such as 192.0.2.[11:13] are expanded. The first control plane makes the cluster."
  type        = object({ control_plane = list(string), workers = optional(list(string), []) })
}

variable "retired" {
  description = "Addresses that were taken out of the inventory. A host must stay here until the apply has removed its node."
  type        = set(string)
  default     = []
}

variable "gone" {
  description = "The same, for hosts that are dead. Their nodes are only forgotten."
  type        = set(string)
  default     = []
}

variable "ssh" {
  description = "How to log in to every host. Their keys must be in known_hosts, unless accept_new_host_key is set."
  type = object({
    user                = string
    private_key_path    = optional(string)
    agent               = optional(bool)
    port                = optional(number)
    known_hosts_path    = optional(string)
    accept_new_host_key = optional(bool)
  })
}

variable "sudo_password" {
  description = "The user's password, if sudo asks for one."
  type        = string
  default     = null
  ephemeral   = true
}

variable "kubernetes" {
  description = "The kubernetes argument of kubewright_host_setup: the version, and any mirrors."
  type        = any
  default     = { version = "1.34" }
}

variable "kubeadm_config" {
  description = "kubeadm's own YAML, for whatever has no variable here."
  type        = string
  default     = null
}

variable "cni_manifest" {
  description = "A copy of that plugin's manifest, for a site without access to its release."
  type        = string
  default     = null
}

variable "on_destroy" {
  description = "With reset, a destroy wipes the cluster from the hosts. With keep, it removes only the pod network and the example's pod."
  type        = string
  default     = "keep"
}

variable "rejoin_through" {
  description = "Another control plane, through which the first joins again after it was reset or rebuilt."
  type        = string
  default     = null
}
