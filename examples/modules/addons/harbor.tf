resource "kubewright_blueprint_resource" "harbor_login" {
  count      = var.harbor == null ? 0 : 1
  cluster    = var.cluster
  wo_version = var.secrets_version

  definition_wo = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "harbor-login", namespace = var.harbor.namespace }
    stringData = { HARBOR_ADMIN_PASSWORD = var.secrets.harbor_password, secretKey = var.secrets.harbor_key }
  }

  depends_on = [kubewright_blueprint_resource.namespaces]
}

resource "kubewright_helm_release" "harbor" {
  count     = var.harbor == null ? 0 : 1
  cluster   = var.cluster
  name      = "harbor"
  namespace = var.harbor.namespace
  wait      = var.wait

  repository = var.harbor.chart == null ? var.harbor.repository : null
  chart      = coalesce(var.harbor.chart, "harbor")
  version    = var.harbor.chart == null ? coalesce(var.harbor.chart_version, "1.19.1") : var.harbor.chart_version

  values = concat([yamlencode({
    externalURL                 = local.urls.harbor
    existingSecretAdminPassword = "harbor-login"
    existingSecretSecretKey     = "harbor-login"
    updateStrategy              = { type = "Recreate" } # Two pods cannot share a volume.

    expose = {
      tls = { certSource = var.cert_manager == null ? "auto" : "secret", secret = { secretName = "harbor-tls" } }
      ingress = {
        className   = var.ingress_class
        hosts       = { core = var.harbor.host }
        annotations = var.cert_manager == null ? {} : { "cert-manager.io/cluster-issuer" = var.cert_manager.issuer }
      }
    }
    persistence = {
      persistentVolumeClaim = {
        registry   = { storageClass = var.storage_class, size = var.harbor.size }
        jobservice = { jobLog = { storageClass = var.storage_class } }
        database   = { storageClass = var.storage_class }
        redis      = { storageClass = var.storage_class }
        trivy      = { storageClass = var.storage_class }
      }
    }
  })], var.harbor.values)

  # The chart's defaults for these passwords are public. Deriving them from harbor_key keeps them stable on reinstall.
  set_wo = [
    for name in ["database.internal.password", "registry.credentials.password"] :
    { name = name, value = substr(sha256("${name}:${var.secrets.harbor_key}"), 0, 32), type = "string" }
  ]
  set_wo_revision = var.secrets_version

  depends_on = [
    kubewright_blueprint_resource.harbor_login,
    kubewright_blueprint_resource.cluster_issuer,
    kubewright_helm_release.ingress,
  ]
}
