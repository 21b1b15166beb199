type: kubewright_jiva_volume
config:
  name: db
  namespace: openebs
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  capacity: 4Gi
  replicas: 2
  replica_storage_class: fast
  fs_type: xfs
  claim: {name: data, namespace: shop, storage_class: expanding}
  policy: {target: {disableMonitor: true}, replica: {nodeSelector: {disk: ssd}}}
  operator_version: 3.5.0
  overrides: {metadata: {labels: {extra: label}}}

planned:
  objects:
    JivaVolume.openebs.io/openebs/db: 8dd7d4e5244e99f5
    JivaVolumePolicy.openebs.io/openebs/db: f11693b97ed75369
    PersistentVolume/db: 37dca362fd14842b
    PersistentVolumeClaim/shop/data: b447457f48f2bd5a

shown:
  JivaVolume.openebs.io/openebs/db:
    apiVersion: openebs.io/v1
    kind: JivaVolume
    metadata:
      annotations:
        example.com/note: a, <b> & é
        kubewright.io/operator-version: 3.5.0
        openebs.io/volume-policy: db
      labels:
        extra: label
        openebs.io/component: jiva-volume
        openebs.io/persistent-volume: db
        team: a
      name: db
      namespace: openebs
    spec:
      accessType: mount
      pv: db
  JivaVolumePolicy.openebs.io/openebs/db:
    apiVersion: openebs.io/v1
    kind: JivaVolumePolicy
    metadata:
      name: db
      namespace: openebs
    spec:
      replica:
        nodeSelector:
          disk: ssd
      replicaSC: fast
      serviceAccountName: default
      target:
        disableMonitor: true
        replicationFactor: 2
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
        namespace: shop
      csi:
        driver: jiva.csi.openebs.io
        fsType: xfs
        volumeHandle: db
      persistentVolumeReclaimPolicy: Retain
      storageClassName: expanding
      volumeMode: Filesystem
  PersistentVolumeClaim/shop/data:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: data
      namespace: shop
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 4Gi
      storageClassName: expanding
      volumeMode: Filesystem
      volumeName: db
