service: {type: LoadBalancer}
cache: {enabled: false}
large: 86400000
switches: {on: 1}
---
document: second
