locals {
  kubevirt_release = "https://github.com/kubevirt/kubevirt/releases/download/${var.kubevirt_version}"
  cdi_release      = "https://github.com/kubevirt/containerized-data-importer/releases/download/${var.cdi_version}"

  # Without this strategy, uninstalling KubeVirt or CDI would delete every VM or disk in the cluster.
  uninstall_strategy = "BlockUninstallIfWorkloadsExist"

  # Since 1.9, KubeVirt mounts container disks as image volumes, which Kubernetes lacks by default before 1.35. Its
  # other way works everywhere. An older KubeVirt uses that anyway, and may reject the setting that asks for it.
  manifest_text = try(file(var.kubevirt_manifest), "")
  is_old_copy   = strcontains(local.manifest_text, "featureGates:") && !strcontains(local.manifest_text, "disabledFeatureGates:")
  is_old        = local.is_old_copy || can(regex("^v(0|1\\.[0-8])\\.", var.kubevirt_version))
  keeps_default = local.is_old || contains(var.feature_gates, "ImageVolume")

  # KubeVirt's default is to require a control plane, but the smallest has no room for its components.
  control_plane_roles = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"]
  prefer_workers = {
    tolerations = [for role in local.control_plane_roles : { key = role, operator = "Exists", effect = "NoSchedule" }]
    affinity = { nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution = [{
      weight     = 100
      preference = { matchExpressions = [for role in local.control_plane_roles : { key = role, operator = "DoesNotExist" }] }
    }] } }
  }
}

resource "kubewright_blueprint_resource" "cdi_operator" {
  cluster = var.cluster
  files   = [coalesce(var.cdi_manifest, "${local.cdi_release}/cdi-operator.yaml")]
  wait    = var.wait

  # The operator removes all but the newest version from its own CRD, which would show as drift in every plan. So
  # declare only that version, which is the last.
  patches = [{
    target = { kind = "CustomResourceDefinition", name = "cdis.cdi.kubevirt.io" }
    patch = yamlencode([
      { op = "move", from = "/spec/versions/-1", path = "/newest" },
      { op = "replace", path = "/spec/versions", value = [] },
      { op = "move", from = "/newest", path = "/spec/versions/0" },
    ])
  }]
}

resource "kubewright_blueprint_resource" "kubevirt_operator" {
  cluster = var.cluster
  files   = [coalesce(var.kubevirt_manifest, "${local.kubevirt_release}/kubevirt-operator.yaml")]
  wait    = var.wait
}

# Only the operator can remove its custom resource's finalizer. Each custom resource is therefore a separate Terraform
# resource, which is destroyed before the operator.
resource "kubewright_blueprint_resource" "cdi" {
  cluster = var.cluster

  definition = {
    apiVersion = "cdi.kubevirt.io/v1beta1"
    kind       = "CDI"
    metadata   = { name = "cdi" }
    spec = {
      uninstallStrategy = local.uninstall_strategy
      config            = { featureGates = ["HonorWaitForFirstConsumer"] }
    }
  }

  # Available stays true during an upgrade, so also wait for the new version, unless the manifest is a copy.
  wait = var.wait
  wait_for = !var.wait ? null : concat(
    [{ condition = "Available" }],
    var.cdi_manifest != null ? [] : [{ path = ".status.observedVersion", value = var.cdi_version }],
  )
  timeouts = { create = var.timeout, update = var.timeout }

  depends_on = [kubewright_blueprint_resource.cdi_operator]
}

resource "kubewright_blueprint_resource" "kubevirt" {
  cluster = var.cluster

  definition = {
    apiVersion = "kubevirt.io/v1"
    kind       = "KubeVirt"
    metadata   = { name = "kubevirt", namespace = "kubevirt" }
    spec = {
      uninstallStrategy = local.uninstall_strategy
      infra = {
        nodePlacement = var.control_planes_only ? null : local.prefer_workers
        replicas      = var.replicas
      }
      configuration = {
        vmStateStorageClass = var.vm_state_storage_class

        # These are null when unset: the operator drops false and [] from the object, which would show as drift.
        developerConfiguration = {
          useEmulation         = var.emulation ? true : null
          featureGates         = distinct(concat(var.feature_gates, ["Snapshot"]))
          disabledFeatureGates = local.keeps_default ? null : ["ImageVolume"]
        }
      }
    }
  }

  wait = var.wait
  wait_for = !var.wait ? null : concat(
    [{ condition = "Available" }],
    var.kubevirt_manifest != null ? [] : [{ path = ".status.observedKubeVirtVersion", value = var.kubevirt_version }],
  )
  timeouts = { create = var.timeout, update = var.timeout }

  # KubeVirt is destroyed before CDI, so if remaining VMs block the destroy, CDI stays installed too.
  depends_on = [kubewright_blueprint_resource.kubevirt_operator, kubewright_blueprint_resource.cdi]
}
