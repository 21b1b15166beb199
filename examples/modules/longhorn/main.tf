locals {
  driver = "driver.longhorn.io"

  scripts = { for name in ["api", "check-driver", "confirm-uninstall", "retry-uninstall"] :
    name => replace(file("${path.module}/${name}.sh"), "\r\n", "\n")
  }
}

# Longhorn's pods are privileged. The namespace is kept on destroy, as it may hold your backup target's credentials.
resource "kubewright_blueprint_resource" "namespace" {
  cluster    = var.cluster
  if_exists  = "use"
  on_destroy = "keep"

  definition = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = var.namespace, labels = { "pod-security.kubernetes.io/enforce" = "privileged" } }
  }
}

# Longhorn itself creates the class "longhorn". It cannot be the class for VMs too, because a migratable class cannot
# serve a shared filesystem.
resource "kubewright_blueprint_resource" "vm_storage_class" {
  cluster = var.cluster

  definition = {
    apiVersion           = "storage.k8s.io/v1"
    kind                 = "StorageClass"
    metadata             = { name = "longhorn-migratable" }
    provisioner          = local.driver
    allowVolumeExpansion = true
    parameters           = { migratable = "true", numberOfReplicas = tostring(var.replicas) }
  }
}

resource "kubewright_blueprint_resource" "snapshot_class" {
  cluster = var.cluster

  definition = {
    apiVersion     = "snapshot.storage.k8s.io/v1"
    kind           = "VolumeSnapshotClass"
    metadata       = { name = "longhorn", annotations = { "snapshot.storage.kubernetes.io/is-default-class" = "true" } }
    driver         = local.driver
    deletionPolicy = "Delete"
    parameters     = { type = "snap" } # Longhorn's default is a backup, which fails without a backup target.
  }

  depends_on = [kubewright_blueprint_resource.snapshot_controller]
}

resource "kubewright_helm_release" "longhorn" {
  cluster   = var.cluster
  name      = "longhorn"
  namespace = var.namespace
  wait      = var.wait
  timeouts  = { create = "20m", update = "20m", delete = "20m" } # The chart's hooks may take 15 minutes.

  repository = var.chart == null ? var.repository : null
  chart      = coalesce(var.chart, "longhorn")
  version    = var.chart == null ? coalesce(var.chart_version, "1.12.1") : var.chart_version

  values = concat([yamlencode({
    persistence = { defaultClass = var.default_storage_class, defaultClassReplicaCount = var.replicas }
    defaultSettings = {
      defaultDataPath = var.data_path

      # Longhorn sends usage reports with its check for upgrades.
      upgradeChecker                      = false
      allowCollectingLonghornUsageMetrics = false
    }
  })], var.values)

  patches = [
    # The CSI driver is not part of the chart. This Deployment installs it later, and without a probe it would count as
    # ready even if that fails.
    {
      target = { kind = "Deployment", name = "longhorn-driver-deployer" }
      patch = yamlencode([{
        op   = "add"
        path = "/spec/template/spec/containers/0/readinessProbe"
        value = {
          exec           = { command = ["sh", "-c", "${local.scripts.api}\n${local.scripts.check-driver}"] }
          timeoutSeconds = 10
        }
      }])
    },

    # The chart's uninstall hook fails until a setting confirms it, and then deletes every volume, even an attached one.
    # This init container confirms it only if no volume is left. Its name appears in the error of a refused destroy.
    {
      target = { kind = "Job", name = "longhorn-uninstall" }
      patch = yamlencode([
        { op = "copy", from = "/spec/template/spec/containers", path = "/spec/template/spec/initContainers" },
        { op = "replace", path = "/spec/template/spec/initContainers/0/name", value = "refuse-while-volumes-exist" },
        {
          op    = "replace"
          path  = "/spec/template/spec/initContainers/0/command"
          value = ["sh", "-c", "${local.scripts.api}\n${local.scripts.confirm-uninstall}"]
        },
        {
          op   = "move"
          from = "/spec/template/spec/containers/0/command"
          path = "/spec/template/spec/containers/0/args"
        },
        {
          op    = "add"
          path  = "/spec/template/spec/containers/0/command"
          value = ["sh", "-c", local.scripts.retry-uninstall, "retry-uninstall"]
        },
        {
          op    = "add"
          path  = "/spec/podFailurePolicy"
          value = { rules = [{ action = "FailJob", onExitCodes = { operator = "In", values = [3] } }] }
        },
      ])
    },
  ]

  # The release depends on all else, so it is destroyed first, and a refused destroy leaves the module whole.
  depends_on = [
    kubewright_host_setup.all,
    kubewright_blueprint_resource.namespace,
    kubewright_blueprint_resource.vm_storage_class,
    kubewright_blueprint_resource.snapshot_class,
  ]
}
