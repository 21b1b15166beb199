# Installs the Kubernetes Dashboard from a directory of manifests, and outputs its URL and a login token.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "address" {
  description = "The address of a node that your browser can reach."
  type        = string
}

variable "namespace" {
  description = "The namespace to create for the Dashboard."
  type        = string
  default     = "kubernetes-dashboard"
}

variable "image" {
  description = "The Dashboard's image. 2.7.0 is the last version that runs as a single container."
  type        = string
  default     = "kubernetesui/dashboard:v2.7.0"
}

variable "cluster_role" {
  description = "The ClusterRole for bearer_token. The built-in role view can change nothing and cannot read Secrets."
  type        = string
  default     = "view"
}

variable "wait" {
  description = "Wait for the Dashboard's pod."
  type        = bool
  default     = true
}

resource "kubewright_blueprint_resource" "dashboard" {
  files              = ["${path.module}/manifests"]
  namespace          = var.namespace
  template_variables = { namespace = var.namespace, image = var.image, cluster_role = var.cluster_role }
  wait               = var.wait

  outputs = {
    port  = { object = "Service/kubernetes-dashboard", path = ".spec.ports[0].nodePort" }
    token = { object = "Secret/dashboard-user-token", path = ".data.token" }
  }
}

locals {
  host = strcontains(var.address, ":") ? "[${var.address}]" : var.address
}

output "dashboard_url" {
  value = "https://${local.host}:${kubewright_blueprint_resource.dashboard.results.port}"
}

output "bearer_token" {
  description = <<-EOT
    The token for logging in to the Dashboard. It is stored in state, and is valid until its Secret is deleted.
  EOT
  value       = kubewright_blueprint_resource.dashboard.sensitive_results.token
  sensitive   = true
}
