locals {
  charts = {
    yurt-manager     = { repository = "https://openyurtio.github.io/charts", version = "1.7.0" }
    yurt-app-manager = { repository = "https://openyurtio.github.io/openyurt-helm", version = "0.1.3" }
  }
  published = local.charts[var.manager]
  version   = coalesce(var.chart_version, local.published.version)

  # Releases before 1.7 have no such controller, and refuse to start if it is named.
  skip_conversion = !var.convert_nodes && !can(regex("^\\D*1\\.[0-6](\\D|$)", local.version))

  # The old chart tolerates only the master taint, which kubeadm no longer sets.
  tolerations = [
    for role in ["master", "control-plane"] :
    { key = "node-role.kubernetes.io/${role}", operator = "Exists", effect = "NoSchedule" }
  ]

  values = {
    yurt-manager = compact([
      local.skip_conversion ? yamlencode({ controllers = "-nodelifecycle,-yurtnodeconversion,*" }) : null,
      var.require_control_plane ? null : yamlencode({ affinity = null }),
      # The chart would convert nodes with the image tagged latest.
      can(regex("^[\\d.]+$", local.version)) ? yamlencode({ nodeServant = { image = { tag = "v${local.version}" } } }) : null,
    ])
    yurt-app-manager = [
      yamlencode({ tolerations = local.tolerations, admissionWebhooks = { patch = { tolerations = local.tolerations } } }),
    ]
  }
}

resource "kubewright_helm_release" "manager" {
  cluster          = var.cluster
  name             = var.manager
  namespace        = var.namespace
  create_namespace = true
  wait             = var.wait

  repository = var.chart == null ? coalesce(var.repository, local.published.repository) : null
  chart      = coalesce(var.chart, var.manager)
  version    = var.chart == null ? local.version : var.chart_version
  values     = concat(local.values[var.manager], var.values)

  ignore_fields = {
    # It rewrites its webhook lists and drops the entries that it does not serve: that would be drift for ever.
    yurt-manager = [{ path = ".webhooks" }]
    # Drift repair must not undo what crds.tf mends.
    yurt-app-manager = [{ path = ".spec.versions" }]
  }[var.manager]
}
