apiVersion: v1
kind: ServiceAccount
metadata:
  name: dashboard-user
---
# Kubernetes adds the token shortly after this Secret is created. The outputs entry in main.tf waits for it.
apiVersion: v1
kind: Secret
metadata:
  name: dashboard-user-token
  annotations:
    kubernetes.io/service-account.name: dashboard-user
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "{{ namespace }}-user"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "{{ cluster_role }}"
subjects:
  - kind: ServiceAccount
    name: dashboard-user
    namespace: "{{ namespace }}"
