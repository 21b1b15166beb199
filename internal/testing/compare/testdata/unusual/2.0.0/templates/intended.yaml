apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {user: shop}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gizmos}
webhooks:
  - name: gizmos.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {caBundle: Cg==, service: {namespace: compare, name: gizmos}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
secrets: [{}]
