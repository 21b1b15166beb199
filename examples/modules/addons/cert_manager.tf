resource "kubewright_helm_release" "cert_manager" {
  count     = var.cert_manager == null ? 0 : 1
  cluster   = var.cluster
  name      = "cert-manager"
  namespace = var.cert_manager.namespace
  wait      = var.wait

  repository = var.cert_manager.chart == null ? var.cert_manager.repository : null
  chart      = coalesce(var.cert_manager.chart, "cert-manager")
  version    = var.cert_manager.chart == null ? coalesce(var.cert_manager.chart_version, "v1.21.1") : var.cert_manager.chart_version

  values = concat([yamlencode({
    crds            = { enabled = true }
    startupapicheck = { enabled = false } # Not needed: the issuer below is retried until the webhook answers.
  })], var.cert_manager.values)

  depends_on = [kubewright_blueprint_resource.namespaces]
}

resource "kubewright_blueprint_resource" "cluster_issuer" {
  count   = var.cert_manager == null ? 0 : 1
  cluster = var.cluster

  definition = {
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = { name = var.cert_manager.issuer }
    spec = {
      selfSigned = var.cert_manager.acme_email == null ? {} : null
      acme = var.cert_manager.acme_email == null ? null : {
        email               = var.cert_manager.acme_email
        server              = var.cert_manager.acme_server
        privateKeySecretRef = { name = "${var.cert_manager.issuer}-acme-account" }
        solvers             = [{ http01 = { ingress = { ingressClassName = var.ingress_class } } }]
      }
    }
  }

  wait     = var.wait
  wait_for = var.wait ? [{ condition = "Ready" }] : null

  depends_on = [kubewright_helm_release.cert_manager]
}
