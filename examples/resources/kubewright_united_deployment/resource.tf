resource "kubewright_united_deployment" "web" {
  name     = "web"
  selector = { app = "web" }

  deployment_spec = {
    template = { spec = { containers = [{ name = "nginx", image = "nginx:1.19.3" }] } }
  }

  pools = {
    beijing = { replicas = 1, images = { nginx = "nginx:1.19.0" } }
    hangzhou = {
      replicas    = 2
      tolerations = [{ key = "example.com/edge", operator = "Exists" }]
      patch = yamlencode({
        spec = { template = { spec = { containers = [{ name = "nginx", env = [{ name = "SITE", value = "hangzhou" }] }] } } }
      })
    }
  }
}
