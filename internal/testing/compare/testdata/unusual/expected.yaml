# The fidelity guide names each of these. They must appear, which also shows that the comparison finds differences.
- object: Secret/compare/login
  path: .data.password
  reason: A key that is dropped from stringData is removed.
- object: CustomResourceDefinition.apiextensions.k8s.io/gizmos.example.com
  reason: A release never deletes a CRD.
- object: ValidatingWebhookConfiguration.admissionregistration.k8s.io/gizmos
  path: .webhooks[0].clientConfig.caBundle
  reason: A placeholder is left out, so that a CA injector can own the field.
- object: Deployment.apps/compare/web
  path: .spec.replicas
  reason: Dropped replicas stay if an autoscaler takes over.
- {object: Deployment.apps/compare/web, path: .spec.template.spec.serviceAccountName, reason: &removed A removal is done.}
- {object: Deployment.apps/compare/web, path: .spec.template.spec.serviceAccount, reason: *removed}
- {object: Service/compare/web, path: .spec.clusterIP, reason: *removed}
- {object: Service/compare/web, path: .spec.clusterIPs, reason: *removed}
- {object: Service/compare/web, path: .metadata.uid, reason: *removed}
- object: ServiceAccount/compare/web
  path: .secrets
  reason: A list item that names nothing is left out.
- object: Secret/compare/empty-key
  path: .data.password
  reason: A null means the same in an upgrade as in an install.
