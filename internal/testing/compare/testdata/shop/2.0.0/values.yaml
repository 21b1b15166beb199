replicas: 1
service: {type: ClusterIP}
settings: {theme: light, currency: EUR}
cache: {enabled: false}
large: 1
switches: {}
document: first
