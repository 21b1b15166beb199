# Runs an ingress controller in each of several OpenYurt node pools.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "pools" {
  description = "Existing node pools that each get an ingress controller. YurtIngress exists only in yurt-app-manager."
  type        = set(string)
}

# The apply waits until every pool's ingress controller is ready. If the wait fails, the error names the pool.
resource "kubewright_blueprint_resource" "ingress" {
  definition = {
    apiVersion = "apps.openyurt.io/v1alpha1"
    kind       = "YurtIngress"
    metadata   = { name = "edge" }
    spec = {
      ingress_controller_replicas_per_pool = 1
      pools                                = [for pool in var.pools : { name = pool }]
    }
  }
}
