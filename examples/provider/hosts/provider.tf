terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

# Each host's key must be in ~/.ssh/known_hosts.
provider "kubewright" {
  hosts = {
    cp1   = { address = "192.0.2.10", user = "ubuntu", private_key_path = "~/.ssh/id_ed25519" }
    node1 = { address = "192.0.2.11", user = "ubuntu", private_key_path = "~/.ssh/id_ed25519" }
  }
}
