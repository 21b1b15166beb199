resource "kubewright_cluster_backup" "now" {
  host = "h"
  path = "cluster.tar.gz"
}
