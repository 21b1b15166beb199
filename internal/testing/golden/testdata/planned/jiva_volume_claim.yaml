type: kubewright_jiva_volume
config:
  name: db
  capacity: 1Gi
  claim: {name: data}

planned:
  objects:
    JivaVolume.openebs.io/default/db: f485f5862b37c536
    JivaVolumePolicy.openebs.io/default/db: 1d431c079672b7ca
    PersistentVolume/db: ba50431e27d16661
    PersistentVolumeClaim/default/data: 241fa8a386f2dedf
    StorageClass.storage.k8s.io/jiva-db: 9f27e7eb254687ee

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
        fsType: ext4
        volumeHandle: db
      persistentVolumeReclaimPolicy: Retain
      storageClassName: jiva-db
      volumeMode: Filesystem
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
      storageClassName: jiva-db
      volumeMode: Filesystem
      volumeName: db
  StorageClass.storage.k8s.io/jiva-db:
    allowVolumeExpansion: true
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata:
      name: jiva-db
    provisioner: jiva.csi.openebs.io
    reclaimPolicy: Retain
