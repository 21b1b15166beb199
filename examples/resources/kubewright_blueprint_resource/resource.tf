resource "kubewright_blueprint_resource" "shop" {
  namespace = "shop"
  yaml      = <<-YAML
    apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec:
      type: NodePort
      selector: {app: web}
      ports: [{port: {{ port }}}]
  YAML

  template_variables = { port = 80 }
  ignore_fields      = [{ object = "Service/web", path = ".spec.selector" }]
  outputs            = { port = { object = "Service/web", path = ".spec.ports[0].nodePort" } }
}

output "port" {
  value = kubewright_blueprint_resource.shop.results.port
}

variable "password" {
  type      = string
  ephemeral = true
}

# The password reaches neither the state nor a saved plan. Raise wo_version whenever you change it.
resource "kubewright_blueprint_resource" "database" {
  definition_wo = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "database", namespace = "shop" }
    stringData = { password = var.password }
  }
  wo_version = 1
  depends_on = [kubewright_blueprint_resource.shop]
}
