resource "kubewright_node_pool" "hangzhou" {
  name        = "hangzhou"
  type        = "Edge"
  nodes       = ["node2", "node3"]
  node_labels = { "example.com/site" = "hangzhou" }
  node_taints = [{ key = "example.com/edge", effect = "NoSchedule" }]

  # Keep the pods for a day if the site is cut off. This needs edge workers.
  autonomy = "24h"
}
