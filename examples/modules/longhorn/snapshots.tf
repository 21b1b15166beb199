# Longhorn's driver takes the snapshots, but the API and its controller come from the Kubernetes project.
resource "kubewright_blueprint_resource" "snapshot_controller" {
  count   = var.install_snapshot_controller ? 1 : 0
  cluster = var.cluster
  wait    = var.wait

  files = [for file in [
    "client/config/crd/snapshot.storage.k8s.io_volumesnapshotclasses.yaml",
    "client/config/crd/snapshot.storage.k8s.io_volumesnapshotcontents.yaml",
    "client/config/crd/snapshot.storage.k8s.io_volumesnapshots.yaml",
    "deploy/kubernetes/snapshot-controller/rbac-snapshot-controller.yaml",
    "deploy/kubernetes/snapshot-controller/setup-snapshot-controller.yaml",
  ] : "${trimsuffix(var.snapshot_controller_source, "/")}/${file}"]
}
