resource "kubewright_helm_release" "prometheus" {
  count     = var.prometheus == null ? 0 : 1
  cluster   = var.cluster
  name      = "prometheus"
  namespace = var.prometheus.namespace
  wait      = var.wait

  repository = var.prometheus.chart == null ? var.prometheus.repository : null
  chart      = coalesce(var.prometheus.chart, "prometheus")
  version    = var.prometheus.chart == null ? coalesce(var.prometheus.chart_version, "29.27.0") : var.prometheus.chart_version

  values = concat([yamlencode({
    server = {
      retention        = var.prometheus.retention
      persistentVolume = { size = var.prometheus.size, storageClass = var.storage_class, annotations = local.keep_claim }
    }
    alertmanager           = { enabled = false }
    prometheus-pushgateway = { enabled = false }
  })], var.prometheus.values)

  depends_on = [kubewright_blueprint_resource.namespaces]
}
