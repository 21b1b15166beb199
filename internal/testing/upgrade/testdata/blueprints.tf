resource "kubewright_blueprint_resource" "app" {
  namespace = "$NS-own"
  outputs   = { password = { object = "Secret/login", path = ".data.password" } }
  yaml      = <<-YAML
    {apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}
    ---
    ${file("crd.yaml")}
    ---
    {apiVersion: $NS.test/v1, kind: Widget, metadata: {name: w}, spec: {step: ${local.step}}}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: password-${local.step}}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: pruned-${local.step}}}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: shared, labels: {step: "${local.step}"}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      serviceName: db
      selector: {matchLabels: {app: db}}
      persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
      template:
        metadata: {labels: {app: db}, annotations: {step: "${local.step}"}}
        spec:
          terminationGracePeriodSeconds: 0
          containers:
          - name: app
            image: nginx:1.19.3
            volumeMounts: [{name: data, mountPath: /data}, {name: shared, mountPath: /shared}]
          volumes: [{name: shared, persistentVolumeClaim: {claimName: shared}}]
      volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  YAML
}

resource "kubewright_blueprint_resource" "used" {
  namespace  = "$NS"
  if_exists  = "use"
  definition = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "used" }, data = { key = "ours" } }
}

resource "kubewright_blueprint_resource" "patched" {
  namespace = "$NS"
  if_exists = "patch"
  yaml      = "{apiVersion: v1, kind: ConfigMap, metadata: {name: patched}, data: {step: '${local.step}'}}"
}

resource "kubewright_blueprint_resource" "write_only" {
  namespace  = "$NS"
  wo_version = local.step
  yaml_wo    = "{apiVersion: v1, kind: Secret, metadata: {name: hidden}, stringData: {key: hidden-${local.step}}}"
}
