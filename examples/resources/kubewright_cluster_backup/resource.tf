resource "kubewright_cluster_backup" "nightly" {
  host = "cp1"
  path = "backups/cluster.tar.gz"
}
