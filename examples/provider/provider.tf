terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

provider "kubewright" {
  # The default cluster.
  kubernetes = { config_path = "~/.kube/config", config_context = "prod" }

  # Further clusters. A resource selects a cluster with its `cluster` argument.
  clusters = {
    edge = { config_content = var.edge_kubeconfig }
    gke  = { host = var.gke_address, cluster_ca_certificate = var.gke_ca, gcp_service_account = var.gke_key }
    lab  = { from_host = "cp1" }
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

  # Machines to reach over SSH. A resource selects a machine with its `host` argument.
  hosts = {
    cp1 = { address = "192.0.2.10", user = "ubuntu", private_key = var.ssh_key, sudo_password = var.sudo_password }
  }

  # Logins for private chart repositories and OCI registries.
  registries = [
    { url = "https://charts.example.com", username = "deploy", password = var.registry_token },
    { url = "oci://registry.example.com", docker_config = "~/.docker/config.json" },
  ]
}
