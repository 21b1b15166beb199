type: kubewright_jiva_volume
config:
  name: db
  capacity: 1Gi

planned:
  objects:
    JivaVolume.openebs.io/default/db: f485f5862b37c536
    JivaVolumePolicy.openebs.io/default/db: 1d431c079672b7ca

shown:
  JivaVolume.openebs.io/default/db:
    apiVersion: openebs.io/v1
    kind: JivaVolume
    metadata:
      annotations:
        openebs.io/volume-policy: db
      labels:
        openebs.io/component: jiva-volume
        openebs.io/persistent-volume: db
      name: db
      namespace: default
    spec:
      accessType: mount
      pv: db
  JivaVolumePolicy.openebs.io/default/db:
    apiVersion: openebs.io/v1
    kind: JivaVolumePolicy
    metadata:
      name: db
      namespace: default
    spec:
      replicaSC: openebs-hostpath
      serviceAccountName: default
      target:
        replicationFactor: 3
