terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "registry" {
  description = "Where you have pushed the image from the Dockerfile beside this file."
  type        = string
}

variable "public_key" {
  description = "The line of your .pub file."
  type        = string
}

module "dev" {
  source              = "../modules/container-vm"
  name                = "dev"
  registry            = var.registry
  ssh_authorized_keys = [var.public_key]
}

output "known_hosts" {
  description = "A line for ~/.ssh/known_hosts."
  value       = module.dev.known_hosts
}

output "ssh" {
  description = "The command that logs in."
  value       = module.dev.ssh
}
