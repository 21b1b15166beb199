# The valid objects from which random ones grow.
- {apiVersion: v1, kind: ConfigMap, data: {a: a}}
- {apiVersion: v1, kind: Secret, data: {a: YQ==}}
- {apiVersion: v1, kind: ServiceAccount}
- {apiVersion: v1, kind: Service, spec: {selector: {app: a}, ports: [{name: a, port: 80}]}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- apiVersion: apps/v1
  kind: Deployment
  spec: &workload
    selector: {matchLabels: {app: a}}
    template:
      metadata: {labels: {app: a}}
      spec:
        containers:
          - name: a
            image: a
            env: [{name: A, value: a}, {name: B, value: b}]
            ports: [{containerPort: 80}]
            readinessProbe: {httpGet: {port: 80}}
            resources: {limits: {cpu: 1}}
            volumeMounts: [{name: a, mountPath: /a}]
        volumes: [{name: a, emptyDir: {}}]
- {apiVersion: apps/v1, kind: StatefulSet, spec: *workload}
- {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
- apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: "@daily"
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: {}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: other}}
