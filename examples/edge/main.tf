# Installs OpenYurt, creates two node pools, and runs a Deployment in each pool from one template.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "install" {
  description = "Install OpenYurt. Set this to false if the cluster already has any version of it."
  type        = bool
  default     = true
}

variable "cloud_node" {
  description = "The name of the node for the pool beijing."
  type        = string
}

variable "edge_nodes" {
  description = <<-EOT
    The names of the nodes for the pool hangzhou. They get a taint, so only pods that tolerate it start there.
  EOT
  type        = set(string)
}

variable "namespace" {
  description = "An existing namespace for the workloads."
  type        = string
  default     = "default"
}

variable "beijing_images" {
  description = "Image overrides for the pool beijing, by container name. With {}, both pools run the same images."
  type        = map(string)
  default     = { nginx = "nginx:1.19.0" }
}

module "openyurt" {
  source = "../modules/openyurt"
  count  = var.install ? 1 : 0
}

resource "kubewright_node_pool" "beijing" {
  name  = "beijing"
  type  = "Cloud"
  nodes = [var.cloud_node]

  depends_on = [module.openyurt]
}

resource "kubewright_node_pool" "hangzhou" {
  name             = "hangzhou"
  type             = "Edge"
  nodes            = var.edge_nodes
  node_labels      = { "apps.openyurt.io/example" = "test-hangzhou" }
  node_annotations = { "apps.openyurt.io/example" = "test-hangzhou" }
  node_taints      = [{ key = "apps.openyurt.io/example", value = "test-hangzhou", effect = "NoSchedule" }]

  depends_on = [module.openyurt]
}

resource "kubewright_united_deployment" "web" {
  name      = "ud-test"
  namespace = var.namespace
  selector  = { app = "ud-test" }

  deployment_spec = {
    template = { spec = { terminationGracePeriodSeconds = 1, containers = [{ name = "nginx", image = "nginx:1.19.3" }] } }
  }

  # These references make Terraform create the pools before the workload, and destroy them after it.
  pools = {
    (kubewright_node_pool.beijing.name)  = { replicas = 1, images = var.beijing_images }
    (kubewright_node_pool.hangzhou.name) = { replicas = 2, tolerations = [{ key = "apps.openyurt.io/example", operator = "Exists" }] }
  }
}

output "workloads" {
  description = "The name of each pool's Deployment."
  value       = kubewright_united_deployment.web.workloads
}
