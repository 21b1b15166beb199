# Installs Jiva, creates a replicated volume, and mounts it in a web server.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "install" {
  description = "Install Jiva. Set this to false if the cluster already has it. Each node needs a running iscsid."
  type        = bool
  default     = true
}

variable "namespace" {
  description = "An existing namespace for the PVC and the pod that mounts it."
  type        = string
  default     = "default"
}

variable "volume_namespace" {
  description = "The namespace of the volume's own pods, which are privileged."
  type        = string
  default     = "openebs"
}

variable "capacity" {
  description = "The size of the volume. Increase it to expand the volume."
  type        = string
  default     = "4Gi"
}

variable "replicas" {
  description = "The number of replicas of the data. Each replica needs its own node."
  type        = number
  default     = 3
}

module "jiva" {
  source    = "../modules/jiva"
  count     = var.install ? 1 : 0
  namespace = var.volume_namespace
}

resource "kubewright_jiva_volume" "site" {
  name      = "site"
  namespace = var.volume_namespace
  capacity  = var.capacity
  replicas  = var.replicas
  claim     = { name = "site", namespace = var.namespace }

  depends_on = [module.jiva]
}

resource "kubewright_blueprint_resource" "web" {
  namespace = var.namespace

  definition = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "site" }
    spec = {
      strategy = { type = "Recreate" } # One node at a time can mount the volume.
      selector = { matchLabels = { app = "site" } }
      template = {
        metadata = { labels = { app = "site" } }
        spec = {
          containers = [{ name = "nginx", image = "nginx:1.29", volumeMounts = [{ name = "site", mountPath = "/usr/share/nginx/html" }] }]
          # This reference makes Terraform destroy the Deployment before the volume.
          volumes = [{ name = "site", persistentVolumeClaim = { claimName = kubewright_jiva_volume.site.claim.name } }]
        }
      }
    }
  }
}

output "target_portal" {
  description = "The address and port of the volume's iSCSI target."
  value       = kubewright_jiva_volume.site.target_portal
}
