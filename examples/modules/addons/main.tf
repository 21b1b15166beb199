locals {
  addons = [
    var.prometheus, var.grafana, var.minio, var.influxdb, var.harbor,
    var.metallb, var.ingress, var.cert_manager, var.console,
  ]
  namespaces = toset([for addon in local.addons : addon.namespace if addon != null])

  # These namespaces must allow privileged pods: the node exporter and MetalLB's speaker use the host's network.
  privileged = [for addon in [var.prometheus, var.metallb] : addon.namespace if addon != null]

  keep_claim = { "helm.sh/resource-policy" = "keep" }
}

# The namespaces are kept on destroy, because deleting them would delete the addons' PVCs.
resource "kubewright_blueprint_resource" "namespaces" {
  cluster    = var.cluster
  if_exists  = "use"
  on_destroy = "keep"

  definition = [for name in local.namespaces : {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata = {
      name   = name
      labels = contains(local.privileged, name) ? { "pod-security.kubernetes.io/enforce" = "privileged" } : null
    }
  }]
}
