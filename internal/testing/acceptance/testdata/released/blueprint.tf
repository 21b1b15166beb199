resource "kubewright_blueprint_resource" "released" {
  files         = ["blueprint.yaml"]
  namespace     = "released"
  ignore_fields = [{ object = "Deployment/web", path = ".spec.replicas" }]
  outputs       = { key = { object = "Secret/s", path = ".data.key" } }
}
