# A converted node runs YurtHub with its kubelet's credentials. Without these permissions YurtHub never becomes ready,
# and the conversion fails. OpenYurt's chart yurthub grants them too, under other names, so the two can coexist.
locals {
  yurthub_roles = {
    ClusterRole = {
      metadata = { name = "openyurt:converted-nodes" }
      rules = [
        { apiGroups = ["apps.openyurt.io"], resources = ["nodepools"], verbs = ["list", "watch"] },
        { apiGroups = ["discovery.k8s.io"], resources = ["endpointslices"], verbs = ["list", "watch"] },
        { apiGroups = [""], resources = ["endpoints"], verbs = ["list", "watch"] },
      ]
    }
    # YurtHub reads its settings from kube-system, wherever the manager is.
    Role = {
      metadata = { name = "openyurt:converted-nodes", namespace = "kube-system" }
      rules    = [{ apiGroups = [""], resources = ["configmaps"], verbs = ["get", "list", "watch"] }]
    }
  }
}

resource "kubewright_blueprint_resource" "yurthub_permissions" {
  count = var.convert_nodes && var.manager == "yurt-manager" ? 1 : 0

  cluster = var.cluster
  definition = flatten([for kind, role in local.yurthub_roles : [
    merge(role, { apiVersion = "rbac.authorization.k8s.io/v1", kind = kind }),
    {
      apiVersion = "rbac.authorization.k8s.io/v1"
      kind       = "${kind}Binding"
      metadata   = role.metadata
      roleRef    = { apiGroup = "rbac.authorization.k8s.io", kind = kind, name = role.metadata.name }
      subjects   = [{ apiGroup = "rbac.authorization.k8s.io", kind = "Group", name = "system:nodes" }]
    },
  ]])
}
