terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "pools" {
  description = "Existing node pools that each get an ingress controller. YurtIngress exists only in yurt-app-manager."
  type        = set(string)
}

# The apply returns once every pool's controller is ready, or names the pool that is not.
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
