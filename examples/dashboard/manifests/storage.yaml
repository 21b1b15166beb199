# The Dashboard fills in these objects itself. No data is declared here, so its writes are not drift.
apiVersion: v1
kind: Secret
metadata:
  name: kubernetes-dashboard-csrf
---
apiVersion: v1
kind: Secret
metadata:
  name: kubernetes-dashboard-key-holder
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubernetes-dashboard-settings
---
# The Dashboard's own account needs no other access, because it reads the cluster with the logged-in user's token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubernetes-dashboard
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubernetes-dashboard
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kubernetes-dashboard-csrf, kubernetes-dashboard-key-holder]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubernetes-dashboard-settings]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubernetes-dashboard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kubernetes-dashboard
subjects:
  - kind: ServiceAccount
    name: kubernetes-dashboard
