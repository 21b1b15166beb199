resource "kubewright_jiva_volume" "db" {
  name      = "db"
  namespace = "openebs"
  capacity  = "4Gi"
  replicas  = 3
  claim     = { name = "db-data", namespace = "default" }

  policy = { replica = { nodeSelector = { "example.com/disks" = "ssd" } } }
}
