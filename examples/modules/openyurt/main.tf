locals {
  charts = {
    yurt-manager     = { repository = "https://openyurtio.github.io/charts", version = "1.7.0" }
    yurt-app-manager = { repository = "https://openyurtio.github.io/openyurt-helm", version = "0.1.3" }
  }
  published = local.charts[var.manager]
  version   = coalesce(var.chart_version, local.published.version)

  # Versions before 1.7 have no node conversion controller, and fail to start if its name is in the list.
  skip_conversion = !var.convert_nodes && !can(regex("^\\D*1\\.[0-6](\\D|$)", local.version))

  # yurt-app-manager's chart tolerates only the master taint, which kubeadm has replaced with control-plane.
  tolerations = [
    for role in ["master", "control-plane"] :
    { key = "node-role.kubernetes.io/${role}", operator = "Exists", effect = "NoSchedule" }
  ]

  values = {
    yurt-manager = compact([
      local.skip_conversion ? yamlencode({ controllers = "-nodelifecycle,-yurtnodeconversion,*" }) : null,
      var.require_control_plane ? null : yamlencode({ affinity = null }),
      # Pin the image that converts nodes, because the chart defaults to the tag latest.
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
    # The manager removes the webhooks that it does not serve, which would otherwise show as permanent drift.
    yurt-manager = [{ path = ".webhooks" }]
    # A drift repair must not undo the CRD patch in crds.tf.
    yurt-app-manager = [{ path = ".spec.versions" }]
  }[var.manager]
}
