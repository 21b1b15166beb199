resource "kubewright_node_pool" "pool" {
  name        = "$NS"
  type        = "Cloud"
  nodes       = [local.node]
  node_labels = { step = local.step }
}

resource "kubewright_united_deployment" "web" {
  name      = "web"
  namespace = "$NS"
  selector  = { app = "web" }
  pools     = { (kubewright_node_pool.pool.name) = { replicas = local.step, images = { app = "nginx:1.19.0" } } }

  deployment_spec = { template = { spec = {
    terminationGracePeriodSeconds = 0
    containers                    = [{ name = "app", image = "nginx:1.19.3" }]
  } } }
}
