replicas: 0
service: {type: NodePort}
settings: {currency: null, "a.b": "007"}
cache: {enabled: true}
