# Applies a directory of manifests: a namespace, a CRD with one custom object, a Deployment and a Service.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

# With no settings, the provider uses the kubeconfig named in KUBE_CONFIG_PATH or KUBECONFIG.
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
