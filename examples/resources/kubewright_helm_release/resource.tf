resource "kubewright_helm_release" "podinfo" {
  name             = "podinfo"
  namespace        = "podinfo"
  create_namespace = true

  repository = "oci://ghcr.io/stefanprodan/charts"
  chart      = "podinfo"
  version    = "~6.9"

  values = [yamlencode({ replicaCount = 2 })]
  set    = [{ name = "ui.message", value = "Hello, world" }]

  atomic      = true
  max_history = 10
}
