type: kubewright_agent_injection
config:
  name: agent
  workload: {name: shop}
  containers: [app]
  server_hostname: app.lightrun.com
  secret_name: lightrun

planned:
  objects:
    LightrunJavaAgent.agents.lightrun.com/default/agent: f81cf1c5bf843912

shown:
  LightrunJavaAgent.agents.lightrun.com/default/agent:
    apiVersion: agents.lightrun.com/v1beta
    kind: LightrunJavaAgent
    metadata:
      name: agent
      namespace: default
    spec:
      agentEnvVarName: JAVA_TOOL_OPTIONS
      agentTags: []
      containerSelector:
      - app
      initContainer:
        image: lightruncom/k8s-operator-init-java-agent-linux:latest
        sharedVolumeMountPath: /lightrun
        sharedVolumeName: lightrun-agent-init
      secretName: lightrun
      serverHostname: app.lightrun.com
      useSecretsAsMountedFiles: true
      workloadName: shop
      workloadType: Deployment
