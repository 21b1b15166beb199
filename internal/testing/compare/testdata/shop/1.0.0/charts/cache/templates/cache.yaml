apiVersion: v1
kind: Service
metadata: {name: cache}
spec: {clusterIP: None, ports: [{port: 6379}]}
