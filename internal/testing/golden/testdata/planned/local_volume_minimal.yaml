type: kubewright_local_volume
config:
  name: data
  host: h
  node: node1
  path: /mnt/data
  capacity: 1Gi

planned:
  objects:
    PersistentVolume/data: 3c455d909d740396

shown:
  PersistentVolume/data:
    apiVersion: v1
    kind: PersistentVolume
    metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      capacity:
        storage: 1Gi
      local:
        path: /mnt/data
      nodeAffinity:
        required:
          nodeSelectorTerms:
          - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values:
              - node1
      persistentVolumeReclaimPolicy: Retain
