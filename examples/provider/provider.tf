terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

provider "kubewright" {
  # The default cluster.
  kubernetes = { config_path = "~/.kube/config", config_context = "prod" }

  # Further clusters, chosen by a resource's `cluster`.
  clusters = {
    edge = { config_content = var.edge_kubeconfig }
    gke  = { host = var.gke_address, cluster_ca_certificate = var.gke_ca, gcp_service_account = var.gke_key }
    eks = {
      host                   = var.eks_address
      cluster_ca_certificate = var.eks_ca
      exec = {
        api_version = "client.authentication.k8s.io/v1beta1"
        command     = "aws"
        args        = ["eks", "get-token", "--cluster-name", "shop"]
      }
    }
  }

  # Logins for charts.
  registries = [{ url = "oci://registry.example.com", username = "deploy", password = var.registry_token }]
}
