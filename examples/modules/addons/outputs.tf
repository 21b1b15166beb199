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
  description = "The URLs of the enabled addons. Only Harbor's URL is reachable from outside the cluster."
  value       = { for name, url in local.urls : name => url if url != null }
}

output "cluster_issuer" {
  description = <<-EOT
    The ClusterIssuer's name, or null without cert_manager. Resources that use this output are destroyed before the
    issuer.
  EOT
  value       = var.cert_manager == null ? null : var.cert_manager.issuer
  depends_on  = [kubewright_blueprint_resource.cluster_issuer]
}
