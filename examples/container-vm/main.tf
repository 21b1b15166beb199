# Runs a pod that you log in to over SSH. Build and push the Dockerfile in this directory first.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "registry" {
  description = "The registry to which you pushed the image built from the Dockerfile in this directory."
  type        = string
}

variable "public_key" {
  description = "Your SSH public key, as the content of its .pub file."
  type        = string
}

module "dev" {
  source              = "../modules/container-vm"
  name                = "dev"
  registry            = var.registry
  ssh_authorized_keys = [var.public_key]
}

output "known_hosts" {
  description = "The container VM's host key, as a line for ~/.ssh/known_hosts."
  value       = module.dev.known_hosts
}

output "ssh" {
  description = "The ssh command that logs in to the container VM."
  value       = module.dev.ssh
}
