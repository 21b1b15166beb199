type: kubewright_jiva_volume
config:
  name: db
  capacity: 1Gi
  volume_mode: Block
  claim: {name: data, storage_class: ""}

planned:
  objects:
    JivaVolume.openebs.io/default/db: 3a97728638cd1869
    JivaVolumePolicy.openebs.io/default/db: 1d431c079672b7ca
    PersistentVolume/db: 435121b3ccc4facf
    PersistentVolumeClaim/default/data: 88989050198fed22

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
      accessType: block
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
  PersistentVolume/db:
    apiVersion: v1
    kind: PersistentVolume
    metadata:
      name: db
    spec:
      accessModes:
      - ReadWriteOnce
      claimRef:
        name: data
        namespace: default
      csi:
        driver: jiva.csi.openebs.io
        volumeHandle: db
      persistentVolumeReclaimPolicy: Retain
      storageClassName: ""
      volumeMode: Block
  PersistentVolumeClaim/default/data:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: data
      namespace: default
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
      storageClassName: ""
      volumeMode: Block
      volumeName: db
