resource "kubewright_blueprint_resource" "grafana_login" {
  count      = var.grafana == null ? 0 : 1
  cluster    = var.cluster
  wo_version = var.secrets_version

  definition_wo = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "grafana-login", namespace = var.grafana.namespace }
    stringData = { admin-user = "admin", admin-password = var.secrets.grafana_password }
  }

  depends_on = [kubewright_blueprint_resource.namespaces]
}

# The volume is kept on destroy, like its PVC, and the next install adopts it.
resource "kubewright_local_volume" "grafana" {
  count      = var.grafana == null ? 0 : var.grafana.local_disk == null ? 0 : 1
  cluster    = var.cluster
  name       = "${var.grafana.namespace}-grafana"
  host       = var.grafana.local_disk.host
  node       = var.grafana.local_disk.node
  path       = var.grafana.local_disk.path
  owner      = "472:472" # The user and group that the chart's pod runs as.
  capacity   = var.grafana.size
  claim      = { name = "grafana", namespace = var.grafana.namespace }
  if_exists  = "adopt"
  on_destroy = "keep"
}

resource "kubewright_helm_release" "grafana" {
  count     = var.grafana == null ? 0 : 1
  cluster   = var.cluster
  name      = "grafana"
  namespace = var.grafana.namespace
  wait      = var.wait

  repository = var.grafana.chart == null ? var.grafana.repository : null
  chart      = coalesce(var.grafana.chart, "grafana")
  version    = var.grafana.chart == null ? coalesce(var.grafana.chart_version, "12.11.1") : var.grafana.chart_version

  values = concat([yamlencode({
    admin              = { existingSecret = "grafana-login" }
    deploymentStrategy = { type = "Recreate" } # Two pods cannot share the volume.
    persistence = {
      enabled          = true
      size             = var.grafana.size
      storageClassName = var.storage_class
      annotations      = local.keep_claim
      lookupVolumeName = false # Otherwise the chart renders a different PVC once the PVC is bound.
    }
    datasources = var.prometheus == null ? {} : {
      "prometheus.yaml" = {
        apiVersion  = 1
        datasources = [{ name = "Prometheus", type = "prometheus", access = "proxy", url = local.urls.prometheus }]
      }
    }
  })], var.grafana.values)

  depends_on = [kubewright_blueprint_resource.grafana_login, kubewright_local_volume.grafana]
}
