type: kubewright_local_volume
config:
  name: data
  host: h
  node: node1
  path: /mnt/data
  capacity: 1Gi
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  owner: "472:0"
  mode: "0750"
  storage_class: local
  claim: {name: data, namespace: shop, create: true}
  overrides: {spec: {mountOptions: [noatime]}}

planned:
  objects:
    PersistentVolume/data: 47bf67f6258012dc
    PersistentVolumeClaim/shop/data: 35580f07723aba74

shown:
  PersistentVolume/data:
    apiVersion: v1
    kind: PersistentVolume
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        team: a
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      capacity:
        storage: 1Gi
      claimRef:
        name: data
        namespace: shop
      local:
        path: /mnt/data
      mountOptions:
      - noatime
      nodeAffinity:
        required:
          nodeSelectorTerms:
          - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values:
              - node1
      persistentVolumeReclaimPolicy: Retain
      storageClassName: local
  PersistentVolumeClaim/shop/data:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: data
      namespace: shop
    spec:
      accessModes:
      - ReadWriteOnce
      storageClassName: local
      volumeName: data
