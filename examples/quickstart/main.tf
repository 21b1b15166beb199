terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

# With no settings, KUBE_CONFIG_PATH or KUBECONFIG names the cluster.
provider "kubewright" {}

variable "wait" {
  description = "Wait for the pods. Turn it off on a cluster without nodes."
  type        = bool
  default     = true
}

resource "kubewright_blueprint_resource" "quickstart" {
  files              = ["${path.module}/manifests"]
  namespace          = "quickstart"
  template_variables = { replicas = 2, greeting = "Hello from Kubewright" }
  wait               = var.wait

  outputs = {
    address  = { object = "Service/web", path = ".spec.clusterIP" }
    greeting = { object = "Greeting/welcome", path = ".spec.text" }
  }
}

output "url" {
  value = "http://${kubewright_blueprint_resource.quickstart.results.address}"
}

output "greeting" {
  value = kubewright_blueprint_resource.quickstart.results.greeting
}
