resource "kubewright_blueprint_resource" "minio_login" {
  count      = var.minio == null ? 0 : 1
  cluster    = var.cluster
  wo_version = var.secrets_version

  definition_wo = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "minio-login", namespace = var.minio.namespace }
    stringData = { rootUser = "admin", rootPassword = var.secrets.minio_password }
  }

  depends_on = [kubewright_blueprint_resource.namespaces]
}

# The volume is kept on destroy, like its PVC, and the next install adopts it.
resource "kubewright_local_volume" "minio" {
  count      = var.minio == null ? 0 : var.minio.local_disk == null ? 0 : 1
  cluster    = var.cluster
  name       = "${var.minio.namespace}-minio"
  host       = var.minio.local_disk.host
  node       = var.minio.local_disk.node
  path       = var.minio.local_disk.path
  owner      = "1000:1000" # The user and group that the chart's pod runs as.
  capacity   = var.minio.size
  claim      = { name = "minio", namespace = var.minio.namespace }
  if_exists  = "adopt"
  on_destroy = "keep"
}

resource "kubewright_helm_release" "minio" {
  count     = var.minio == null ? 0 : 1
  cluster   = var.cluster
  name      = "minio"
  namespace = var.minio.namespace
  wait      = var.wait

  repository = var.minio.chart == null ? var.minio.repository : null
  chart      = coalesce(var.minio.chart, "minio")
  version    = var.minio.chart == null ? coalesce(var.minio.chart_version, "5.4.0") : var.minio.chart_version

  values = concat([yamlencode({
    mode             = "standalone"
    existingSecret   = "minio-login"
    users            = []                                  # The chart's default adds an admin with a public password.
    resources        = { requests = { memory = "512Mi" } } # The chart's default is 16Gi.
    deploymentUpdate = { type = "Recreate" }               # Two pods cannot share the volume.
    persistence      = { size = var.minio.size, storageClass = var.storage_class, annotations = local.keep_claim }

    # MinIO reads its password only at startup, so this annotation restarts it when the password changes.
    podAnnotations = { secrets-version = tostring(var.secrets_version) }
  })], var.minio.values)

  depends_on = [kubewright_blueprint_resource.minio_login, kubewright_local_volume.minio]
}
