resource "kubewright_helm_release" "ingress" {
  count     = var.ingress == null ? 0 : 1
  cluster   = var.cluster
  name      = "traefik"
  namespace = var.ingress.namespace
  wait      = var.wait

  repository = var.ingress.chart == null ? var.ingress.repository : null
  chart      = coalesce(var.ingress.chart, "traefik")
  version    = var.ingress.chart == null ? coalesce(var.ingress.chart_version, "41.3.0") : var.ingress.chart_version

  values = concat([yamlencode({
    ingressClass = { name = var.ingress_class }

    # Without MetalLB, a LoadBalancer Service might never get an address, and the wait would time out.
    service = { spec = { type = coalesce(var.ingress.service_type, var.metallb == null ? "NodePort" : "LoadBalancer") } }
  })], var.ingress.values)

  depends_on = [kubewright_blueprint_resource.namespaces, kubewright_blueprint_resource.address_pool]
}
