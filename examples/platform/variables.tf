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
  description = "With reset, a destroy wipes the cluster from the hosts. With keep, it removes all that runs on it."
  type        = string
  default     = "keep"
}

variable "public_key" {
  description = "The line of the .pub file that logs in to both machines."
  type        = string
}

variable "secrets" {
  description = "The addons' passwords. They reach neither the plan nor the state."
  type        = object({ grafana_password = string, minio_password = string })
  ephemeral   = true
}

variable "disk_path" {
  description = "The directory that holds all local volumes, on the last host of the inventory."
  type        = string
  default     = "/mnt/disk1"
}

variable "vm_image_url" {
  description = "The VM's cloud image."
  type        = string
  default     = "https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img"
}

variable "container_vm_image" {
  description = "An image with OpenSSH's server, such as the one in ../container-vm."
  type        = string
}

variable "emulation" {
  description = "Run the VM in software, on hosts without /dev/kvm."
  type        = bool
  default     = false
}

variable "mirrors" {
  description = "Copies of the operators' manifests, and a chart repository, for a site without access to the internet."
  type        = object({ kubevirt_manifest = optional(string), cdi_manifest = optional(string), charts = optional(string) })
  default     = {}
}

variable "rejoin_through" {
  description = "Another control plane, through which the first joins again after it was reset or rebuilt."
  type        = string
  default     = null
}
