type: kubewright_agent_injection
config:
  name: agent
  namespace: shop
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  workload: {kind: StatefulSet, name: orders}
  containers: [app, side]
  server_hostname: lightrun.example.com:8443
  credentials_wo: {lightrun_key: key, pinned_cert_hash: hash}
  wo_version: "1"
  restart_triggers: {config: "7", build: a b}
  agent_name: orders
  tags: [production, eu]
  config: {max_log_cpu_cost: "2"}
  cli_flags: --lightrun_extra_class_path=/app
  variable_name: JAVA_OPTS
  init_image: example.com/agent:1
  init_image_pull_policy: Always
  shared_volume_name: agent
  shared_volume_path: /agent
  secrets_as_files: false
  overrides: {metadata: {labels: {extra: label}}}

planned:
  objects:
    LightrunJavaAgent.agents.lightrun.com/shop/agent: 72cfc63e32cd9ebb
    Secret/shop/agent-lightrun: revision 1
    StatefulSet.apps/shop/orders: db684abefa0e9eaf

shown:
  LightrunJavaAgent.agents.lightrun.com/shop/agent:
    apiVersion: agents.lightrun.com/v1beta
    kind: LightrunJavaAgent
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        extra: label
        team: a
      name: agent
      namespace: shop
    spec:
      agentCliFlags: --lightrun_extra_class_path=/app
      agentConfig:
        max_log_cpu_cost: "2"
      agentEnvVarName: JAVA_OPTS
      agentName: orders
      agentTags:
      - production
      - eu
      containerSelector:
      - app
      - side
      initContainer:
        image: example.com/agent:1
        imagePullPolicy: Always
        sharedVolumeMountPath: /agent
        sharedVolumeName: agent
      secretName: agent-lightrun
      serverHostname: lightrun.example.com:8443
      useSecretsAsMountedFiles: false
      workloadName: orders
      workloadType: StatefulSet
  Secret/shop/agent-lightrun: revision 1
  StatefulSet.apps/shop/orders:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: orders
      namespace: shop
    spec:
      template:
        metadata:
          annotations:
            kubewright.io/restart-triggers: cb697e00a31f4cad
