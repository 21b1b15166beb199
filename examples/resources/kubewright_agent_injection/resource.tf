variable "lightrun" {
  type      = object({ lightrun_key = string, pinned_cert_hash = string })
  ephemeral = true
}

resource "kubewright_agent_injection" "orders" {
  name            = "orders"
  workload        = { kind = "Deployment", name = "orders" }
  containers      = ["app"]
  server_hostname = "app.lightrun.com"
  tags            = ["prod"]

  credentials_wo = var.lightrun # or name an existing Secret in secret_name
  wo_version     = "1"
}
