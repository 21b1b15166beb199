type: kubewright_agent_injection
config:
  name: agent
  workload: {name: shop}
  containers: [app]
  server_hostname: app.lightrun.com
  credentials_wo: {lightrun_key: key, pinned_cert_hash: hash}
  wo_version: "1"
  restart_triggers: {config: "7", build: a b}
  wait: false

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: lightrunjavaagents.agents.lightrun.com}
  spec:
    group: agents.lightrun.com
    scope: Namespaced
    names: {kind: LightrunJavaAgent}
    versions:
    - name: v1beta
      storage: true
      schema: {openAPIV3Schema: {properties: {spec: {properties: {deploymentName: {}}}}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: shop, namespace: default}
  spec: {template: {spec: {containers: [{name: app, image: shop}]}}}

written:
  Deployment/shop:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
      namespace: default
    spec:
      template:
        metadata:
          annotations:
            kubewright.io/restart-triggers: cb697e00a31f4cad
        spec:
          containers:
          - image: shop
            name: app
  LightrunJavaAgent/agent:
    apiVersion: agents.lightrun.com/v1beta
    kind: LightrunJavaAgent
    metadata:
      annotations:
        kubewright.io/identities: 2c6602b6c039f1e227fe4695ef46ab5d
      labels:
        kubewright.io/owner: $ID
      name: agent
      namespace: default
    spec:
      agentEnvVarName: JAVA_TOOL_OPTIONS
      agentTags: []
      containerSelector:
      - app
      deploymentName: shop
      initContainer:
        image: lightruncom/k8s-operator-init-java-agent-linux:latest
        sharedVolumeMountPath: /lightrun
        sharedVolumeName: lightrun-agent-init
      secretName: agent-lightrun
      serverHostname: app.lightrun.com
  Secret/agent-lightrun:
    apiVersion: v1
    data:
      lightrun_key: a2V5
      pinned_cert_hash: aGFzaA==
    kind: Secret
    metadata:
      annotations:
        kubewright.io/identities: 2c6602b6c039f1e227fe4695ef46ab5d
      labels:
        kubewright.io/owner: $ID
      name: agent-lightrun
      namespace: default
