locals {
  urls = {
    prometheus = var.prometheus == null ? null : "http://prometheus-server.${var.prometheus.namespace}.svc"
    grafana    = var.grafana == null ? null : "http://grafana.${var.grafana.namespace}.svc"
    minio      = var.minio == null ? null : "http://minio.${var.minio.namespace}.svc:9000"
    influxdb   = var.influxdb == null ? null : "http://influxdb.${var.influxdb.namespace}.svc"
    harbor     = var.harbor == null ? null : "https://${var.harbor.host}"
  }
}

output "urls" {
  description = "The address of each addon that has one and is on. All but Harbor's are inside the cluster."
  value       = { for name, url in local.urls : name => url if url != null }
}

output "cluster_issuer" {
  description = "The ClusterIssuer's name, or null without cert_manager. What refers to it is destroyed first."
  value       = var.cert_manager == null ? null : var.cert_manager.issuer
  depends_on  = [kubewright_blueprint_resource.cluster_issuer]
}
