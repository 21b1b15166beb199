resource "kubewright_blueprint_resource" "influxdb_login" {
  count      = var.influxdb == null ? 0 : 1
  cluster    = var.cluster
  wo_version = var.secrets_version

  definition_wo = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "influxdb-login", namespace = var.influxdb.namespace }
    stringData = { admin-password = var.secrets.influxdb_password, admin-token = var.secrets.influxdb_token }
  }

  depends_on = [kubewright_blueprint_resource.namespaces]
}

resource "kubewright_helm_release" "influxdb" {
  count     = var.influxdb == null ? 0 : 1
  cluster   = var.cluster
  name      = "influxdb"
  namespace = var.influxdb.namespace
  wait      = var.wait

  repository = var.influxdb.chart == null ? var.influxdb.repository : null
  chart      = coalesce(var.influxdb.chart, "influxdb2")
  version    = var.influxdb.chart == null ? coalesce(var.influxdb.chart_version, "2.1.2") : var.influxdb.chart_version

  values = concat([yamlencode({
    fullnameOverride = "influxdb"
    adminUser        = { existingSecret = "influxdb-login" }
    persistence      = { size = var.influxdb.size, storageClass = var.storage_class }
    pdb              = { create = false } # With a single pod, a disruption budget would block node drains.
  })], var.influxdb.values)

  depends_on = [kubewright_blueprint_resource.influxdb_login]
}
