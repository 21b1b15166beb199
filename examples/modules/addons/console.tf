# Outside OpenShift the console has no login, so it listens on its pod's loopback address and has no Service.
# The only way to reach it is a port-forward, which the API server authenticates.
resource "kubewright_blueprint_resource" "console" {
  count     = var.console == null ? 0 : 1
  cluster   = var.cluster
  namespace = var.console.namespace
  wait      = var.wait

  definition = [
    {
      apiVersion = "v1"
      kind       = "ServiceAccount"
      metadata   = { name = "okd-console" }
    },
    {
      apiVersion = "v1"
      kind       = "Secret"
      type       = "kubernetes.io/service-account-token"
      metadata   = { name = "okd-console-token", annotations = { "kubernetes.io/service-account.name" = "okd-console" } }
    },
    {
      apiVersion = "rbac.authorization.k8s.io/v1"
      kind       = "ClusterRoleBinding"
      metadata   = { name = "okd-console" }
      roleRef    = { apiGroup = "rbac.authorization.k8s.io", kind = "ClusterRole", name = var.console.cluster_role }
      subjects   = [{ kind = "ServiceAccount", name = "okd-console", namespace = var.console.namespace }]
    },
    {
      apiVersion = "apps/v1"
      kind       = "Deployment"
      metadata   = { name = "okd-console" }
      spec = {
        selector = { matchLabels = { app = "okd-console" } }
        template = {
          metadata = { labels = { app = "okd-console" } }
          spec = {
            serviceAccountName = "okd-console"
            securityContext    = { runAsNonRoot = true, seccompProfile = { type = "RuntimeDefault" } }
            containers = [{
              name            = "console"
              image           = var.console.image
              securityContext = { allowPrivilegeEscalation = false, capabilities = { drop = ["ALL"] } }
              env = [
                { name = "BRIDGE_LISTEN", value = "http://127.0.0.1:9000" },
                { name = "BRIDGE_BASE_ADDRESS", value = "http://localhost:9000" },
                { name = "BRIDGE_USER_AUTH", value = "disabled" },
                { name = "BRIDGE_K8S_AUTH_BEARER_TOKEN", valueFrom = { secretKeyRef = { name = "okd-console-token", key = "token" } } },
              ]
            }]
          }
        }
      }
    },
  ]

  depends_on = [kubewright_blueprint_resource.namespaces]
}
