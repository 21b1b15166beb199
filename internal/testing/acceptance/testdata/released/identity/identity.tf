resource "kubewright_blueprint_resource" "released" {
  definition = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "identified" }, data = { key = "value" } }
}

resource "kubewright_helm_release" "released" {
  name  = "released"
  chart = "./app"
  set   = [{ name = "key", value = "set" }]
}
