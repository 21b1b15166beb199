# yurt-app-manager's CRDs declare a pool's patch as an object without fields, so the API server prunes its content.
# This file adds x-kubernetes-preserve-unknown-fields to that part of their schemas.
locals {
  pruning_crds = var.manager == "yurt-app-manager" ? ["uniteddeployments.apps.openyurt.io", "yurtappsets.apps.openyurt.io"] : []
}

data "kubewright_objects" "pruning_crd" {
  for_each = toset(local.pruning_crds)

  cluster        = var.cluster
  kind           = "CustomResourceDefinition"
  field_selector = "metadata.name=${each.key}"

  depends_on = [kubewright_helm_release.manager]
}

resource "kubewright_blueprint_resource" "mended_crds" {
  count = length(local.pruning_crds) > 0 ? 1 : 0

  cluster    = var.cluster
  if_exists  = "patch"
  on_destroy = "keep"

  # spec.versions can only be written as a whole. The pattern no longer matches once a CRD is patched.
  definition = [for crd in flatten([for found in data.kubewright_objects.pruning_crd : found.objects]) : {
    apiVersion = crd.apiVersion
    kind       = crd.kind
    metadata   = { name = crd.metadata.name }
    spec = { versions = jsondecode(replace(
      jsonencode(crd.spec.versions),
      "/(\"patch\":\\{[^{}]*\"type\":\"object\")\\}/",
      "$1,\"x-kubernetes-preserve-unknown-fields\":true}",
    )) }
  }]
}
