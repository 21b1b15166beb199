resource "kubewright_blueprint_resource" "shop" {
  namespace = "$NS"
  yaml      = <<-YAML
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: shop}
    spec:
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          terminationGracePeriodSeconds: 0
          securityContext: {runAsUser: 1000}
          containers: [{name: app, image: "busybox:1.37", command: [sleep, "3600"]}]
  YAML
}

resource "kubewright_agent_injection" "agent" {
  name             = "agent"
  namespace        = "$NS"
  workload         = { name = "shop" }
  containers       = ["app"]
  server_hostname  = "lightrun.test"
  init_image       = "busybox:1.37"
  tags             = ["step-${local.step}"]
  credentials_wo   = { lightrun_key = "key-${local.step}", pinned_cert_hash = "hash" }
  wo_version       = local.step
  restart_triggers = { key = "1" }
  depends_on       = [kubewright_blueprint_resource.shop]
}
