# These CRDs of yurt-app-manager call a pool's patch an object without fields, so the API server empties it.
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

  # The list of versions can only be written whole. Once it is mended, the pattern no longer matches.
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
