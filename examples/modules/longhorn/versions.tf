terraform {
  required_version = ">= 1.11"

  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}
