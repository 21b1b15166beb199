locals {
  calico_manifests = "https://raw.githubusercontent.com/projectcalico/calico/${var.calico_version}/manifests"
  net_conf         = jsonencode({ Network = var.pod_cidr, Backend = { Type = "vxlan" } })

  # Each plugin's manifest, the name of its DaemonSet, and the ConfigMap keys and pod settings to patch.
  plugins = {
    flannel = {
      manifest    = "https://github.com/flannel-io/flannel/releases/download/${var.flannel_version}/kube-flannel.yml"
      namespace   = "kube-flannel"
      daemon_set  = "kube-flannel-ds"
      config_maps = { kube-flannel-cfg = { "net-conf.json" = local.net_conf } }
      pod = var.interface == null ? null : {
        containers = [{ name = "kube-flannel", env = [{ name = "FLANNELD_IFACE", value = var.interface }] }]
      }
    }
    calico = {
      manifest    = "${local.calico_manifests}/calico.yaml"
      namespace   = "kube-system"
      daemon_set  = "calico-node"
      config_maps = {}
      pod         = null
    }
    canal = {
      manifest    = "${local.calico_manifests}/canal.yaml"
      namespace   = "kube-system"
      daemon_set  = "canal"
      config_maps = { canal-config = { "net-conf.json" = local.net_conf, canal_iface = var.interface == null ? "" : var.interface } }
      pod         = null
    }
  }
  plugin = local.plugins[var.plugin]
}

# Calico creates its address pool when it first starts, so patching the DaemonSet afterwards could be too late.
# Its pods read environment variables from this optional ConfigMap, which is therefore created first.
resource "kubewright_blueprint_resource" "calico_environment" {
  count   = var.plugin == "flannel" ? 0 : 1
  cluster = var.cluster

  definition = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "kubernetes-services-endpoint", namespace = "kube-system" }
    data = {
      CALICO_IPV4POOL_CIDR    = var.pod_cidr
      IP_AUTODETECTION_METHOD = var.interface == null ? null : "interface=^${replace(var.interface, ".", "\\.")}$"
    }
  }
}

resource "kubewright_blueprint_resource" "manifest" {
  cluster = var.cluster
  files   = [coalesce(var.manifest, local.plugin.manifest)]
  wait    = false # The pods may be unable to start until the settings below are applied.

  ignore_fields = flatten([
    for name, data in local.plugin.config_maps : [
      for key in keys(data) : { object = "ConfigMap/${name}", path = ".data['${key}']" }
    ]
  ])

  depends_on = [kubewright_blueprint_resource.calico_environment]
}

locals {
  # The pods read their settings only at startup, so this checksum restarts them when a setting changes.
  # It also covers the manifest, so that the resource below waits for an upgrade to roll out.
  checksum = sha256(jsonencode([
    var.pod_cidr, var.interface, kubewright_blueprint_resource.manifest.id, kubewright_blueprint_resource.manifest.objects,
  ]))
}

resource "kubewright_blueprint_resource" "settings" {
  cluster    = var.cluster
  namespace  = local.plugin.namespace
  wait       = var.wait
  if_exists  = "patch"
  on_destroy = "keep" # Removing the patch would restart pods that are about to be deleted.

  definition = concat(
    [for name, data in local.plugin.config_maps : { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name }, data = data }],
    [{
      apiVersion = "apps/v1"
      kind       = "DaemonSet"
      metadata   = { name = local.plugin.daemon_set }
      spec       = { template = { metadata = { annotations = { "checksum/settings" = local.checksum } }, spec = local.plugin.pod } }
    }],
  )
}
