# The fidelity guide names each of these. They must appear, which also shows that the comparison finds differences.
- object: Secret/compare/login
  path: .data.password
  version: 2.0.0
  kubewright: absent
  reason: A key that is dropped from stringData is removed.
- object: CustomResourceDefinition.apiextensions.k8s.io/gizmos.example.com
  version: 2.0.0
  kubewright: present
  reason: A release never deletes a CRD.
- object: ValidatingWebhookConfiguration.admissionregistration.k8s.io/gizmos
  path: .webhooks[0].clientConfig.caBundle
  version: 2.0.0
  kubewright: absent
  reason: A placeholder is left out, so that a CA injector can own the field.
- object: Deployment.apps/compare/web
  path: .spec.replicas
  version: 2.0.0
  kubewright: 4
  reason: Dropped replicas stay if an autoscaler takes over.
- object: Deployment.apps/compare/web
  path: .spec.template.spec.serviceAccountName
  version: 2.0.0
  kubewright: absent
  reason: &removed A removal is done.
- object: Deployment.apps/compare/web
  path: .spec.template.spec.serviceAccount
  version: 2.0.0
  kubewright: absent
  reason: *removed
- object: Service/compare/web
  path: .spec.clusterIP
  version: 2.0.0
  kubewright: assigned by the server
  reason: *removed
- object: Service/compare/web
  path: .spec.clusterIPs
  version: 2.0.0
  kubewright: assigned by the server
  reason: *removed
- object: Service/compare/web
  path: .metadata.uid
  version: 2.0.0
  kubewright: a new value
  reason: *removed
- object: Service/compare/dual-stack
  path: .spec.ipFamilyPolicy
  version: 2.0.0
  kubewright: '"SingleStack"'
  reason: *removed
- object: ServiceAccount/compare/web
  path: .secrets
  version: 2.0.0
  kubewright: absent
  reason: A list item that names nothing is left out.
- object: Secret/compare/empty-key
  path: .data.password
  version: 2.0.0
  kubewright: (0 bytes)
  reason: A null means the same in an upgrade as in an install.
- object: PodTemplate/compare/null-limit
  path: .template.spec.containers[0].resources.limits.cpu
  version: 1.0.0
  kubewright: absent
  reason: A null limit that has a request is not set.
- object: PodTemplate/compare/alias
  path: .template.spec.serviceAccount
  version: 2.0.0
  kubewright: '"reader"'
  reason: &alias A change of the deprecated serviceAccount takes effect.
- object: PodTemplate/compare/alias
  path: .template.spec.serviceAccountName
  version: 2.0.0
  kubewright: '"reader"'
  reason: *alias
