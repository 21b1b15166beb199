data "kubewright_helm_template" "podinfo" {
  name      = "podinfo"
  namespace = "podinfo"

  repository = "oci://ghcr.io/stefanprodan/charts"
  chart      = "podinfo"
  version    = "~6.9"

  values       = [yamlencode({ replicaCount = 2 })]
  kube_version = "1.34.0"
  skip_tests   = true
}

output "podinfo_manifest" {
  value     = data.kubewright_helm_template.podinfo.manifest
  sensitive = true
}
