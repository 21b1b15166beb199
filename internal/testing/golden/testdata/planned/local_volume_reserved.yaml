type: kubewright_local_volume
config:
  name: data
  host: h
  node: node1
  path: /mnt/data
  capacity: 1Gi
  claim: {name: data}

planned:
  objects:
    PersistentVolume/data: 159273948d782c59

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
      claimRef:
        name: data
        namespace: default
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
