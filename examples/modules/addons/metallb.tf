resource "kubewright_helm_release" "metallb" {
  count     = var.metallb == null ? 0 : 1
  cluster   = var.cluster
  name      = "metallb"
  namespace = var.metallb.namespace
  wait      = var.wait

  repository = var.metallb.chart == null ? var.metallb.repository : null
  chart      = coalesce(var.metallb.chart, "metallb")
  version    = var.metallb.chart == null ? coalesce(var.metallb.chart_version, "0.16.1") : var.metallb.chart_version

  values = concat([yamlencode({
    frrk8s  = { enabled = false }        # Only BGP mode needs FRR.
    speaker = { ignoreExcludeLB = true } # Otherwise a cluster of only control planes announces no address.
  })], var.metallb.values)

  depends_on = [kubewright_blueprint_resource.namespaces]
}

# MetalLB's webhook validates these objects, so they are created after the release and deleted before it.
resource "kubewright_blueprint_resource" "address_pool" {
  count     = var.metallb == null ? 0 : 1
  cluster   = var.cluster
  namespace = kubewright_helm_release.metallb[0].namespace
  wait      = var.wait

  definition = [
    {
      apiVersion = "metallb.io/v1beta1"
      kind       = "IPAddressPool"
      metadata   = { name = "default" }
      spec       = { addresses = var.metallb.addresses }
    },
    {
      apiVersion = "metallb.io/v1beta1"
      kind       = "L2Advertisement"
      metadata   = { name = "default" }
      spec       = { ipAddressPools = ["default"] }
    },
  ]
}
