resource "kubewright_helm_release" "operator" {
  cluster          = var.cluster
  name             = "lightrun-k8s-operator"
  namespace        = var.namespace
  create_namespace = true
  wait             = var.wait

  repository = var.chart == null ? var.repository : null
  chart      = coalesce(var.chart, "lightrun-k8s-operator")
  version    = var.chart == null ? coalesce(var.chart_version, "0.4.5") : var.chart_version

  values = concat([yamlencode({
    controllerManager = {
      replicas = var.replicas
      manager  = { resources = var.resources, nodeSelector = var.node_selector, tolerations = var.tolerations }
    }
    managerConfig = {
      logLevel      = var.log_level
      operatorScope = { namespacedScope = length(var.watch_namespaces) > 0, namespaces = var.watch_namespaces }
    }
    metricsService = {
      type  = var.metrics_service.type
      ports = [{ name = "http", protocol = "TCP", port = var.metrics_service.port, targetPort = 8080 }]
    }
  })], var.values)
}
