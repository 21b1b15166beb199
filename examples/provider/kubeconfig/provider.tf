terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

provider "kubewright" {
  kubernetes = { config_path = "~/.kube/config" }
}
