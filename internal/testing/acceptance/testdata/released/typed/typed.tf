resource "kubewright_node_pool" "released" {
  name        = "released"
  nodes       = ["node1"]
  node_labels = { site = "a" }
  node_taints = [{ key = "edge", effect = "NoSchedule" }]
  wait        = false
}

resource "kubewright_united_deployment" "released" {
  name            = "released"
  selector        = { app = "web" }
  deployment_spec = { template = { spec = { containers = [{ name = "app", image = "nginx:1.19.3" }] } } }
  wait            = false

  pools = {
    released = {
      replicas    = 2
      images      = { app = "nginx:1.19.0" }
      tolerations = [{ key = "edge", operator = "Exists" }]
      patch       = "spec: {template: {spec: {containers: [{name: app, env: [{name: SITE, value: a}]}]}}}"
    }
  }
}

resource "kubewright_jiva_volume" "released" {
  name             = "released"
  capacity         = "1Gi"
  claim            = { name = "data" }
  operator_version = "3.6.0"
  wait             = false
}

resource "kubewright_agent_injection" "released" {
  name             = "released"
  workload         = { name = "orders" }
  containers       = ["app"]
  server_hostname  = "lightrun.test"
  credentials_wo   = { lightrun_key = "k", pinned_cert_hash = "h" }
  wo_version       = "1"
  restart_triggers = { key = "1" }
  wait             = false
}
