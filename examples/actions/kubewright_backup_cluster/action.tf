action "kubewright_backup_cluster" "nightly" {
  config {
    host = "cp1"
    path = "backups/cluster.tar.gz"
  }
}
