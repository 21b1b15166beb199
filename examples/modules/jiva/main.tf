# The CSI driver and the replicas are privileged pods. The namespace is kept on destroy, as it holds the replicas' PVCs.
resource "kubewright_blueprint_resource" "namespace" {
  cluster    = var.cluster
  if_exists  = "use"
  on_destroy = "keep"

  definition = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = var.namespace, labels = { "pod-security.kubernetes.io/enforce" = "privileged" } }
  }
}

resource "kubewright_helm_release" "jiva" {
  cluster   = var.cluster
  name      = "jiva"
  namespace = var.namespace
  wait      = var.wait

  repository = var.chart == null ? var.repository : null
  chart      = coalesce(var.chart, "jiva")
  version    = var.chart == null ? coalesce(var.chart_version, "3.6.0") : var.chart_version

  values = concat([yamlencode({
    storageClass   = { name = var.storage_class, isDefaultClass = var.default_storage_class }
    defaultPolicy  = { replicas = var.replicas, replicaSC = coalesce(var.replica_storage_class, "openebs-hostpath") }
    openebsLocalpv = { enabled = var.replica_storage_class == null }
    csiNode        = { kubeletDir = "${trimsuffix(var.kubelet_dir, "/")}/" } # The chart needs the final slash.

    # The chart and its subchart each send usage reports unless told not to.
    analytics           = { enabled = false }
    localpv-provisioner = { analytics = { enabled = false } }
  })], var.values)

  depends_on = [kubewright_blueprint_resource.namespace]
}
