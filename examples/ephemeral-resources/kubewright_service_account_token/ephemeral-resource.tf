resource "kubewright_blueprint_resource" "deployer" {
  definition = { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "deployer" } }
  outputs    = { name = { path = ".metadata.name" } }
}

# results.name is unknown until the account exists, so Terraform does not request a token too early.
ephemeral "kubewright_service_account_token" "deployer" {
  name               = kubewright_blueprint_resource.deployer.results.name
  expiration_seconds = 900
}
