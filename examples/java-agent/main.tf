terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "install" {
  description = "Install the Lightrun operator too. Set it to false if the cluster has it."
  type        = bool
  default     = true
}

variable "namespace" {
  description = "An existing namespace for the application."
  type        = string
  default     = "default"
}

variable "image" {
  description = "The image of a Java application."
  type        = string
}

variable "command" {
  description = "Its command, if not the image's own."
  type        = list(string)
  default     = null
}

variable "init_image" {
  description = "The image that holds the agent, if not Lightrun's latest."
  type        = string
  default     = null
}

variable "credentials" {
  description = "From the Lightrun server. They reach neither the plan nor the state."
  type        = object({ lightrun_key = string, pinned_cert_hash = string })
  ephemeral   = true
}

variable "credentials_version" {
  description = "Change it with the credentials, to have them written and the pods restarted."
  type        = string
  default     = "1"
}

module "lightrun" {
  source = "../modules/lightrun"
  count  = var.install ? 1 : 0
}

# This declares the variable that the operator adds to, and still plans empty.
resource "kubewright_blueprint_resource" "shop" {
  namespace = var.namespace

  definition = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "shop" }
    spec = {
      selector = { matchLabels = { app = "shop" } }
      template = {
        metadata = { labels = { app = "shop" } }
        spec = {
          securityContext = { runAsUser = 1000 }
          containers      = [{ name = "app", image = var.image, command = var.command, env = [{ name = "JAVA_TOOL_OPTIONS", value = "-Xmx256m" }] }]
        }
      }
    }
  }
}

resource "kubewright_agent_injection" "shop" {
  name            = "shop"
  namespace       = var.namespace
  workload        = { name = "shop" }
  containers      = ["app"]
  server_hostname = "app.lightrun.com"
  tags            = ["example"]
  init_image      = var.init_image

  credentials_wo = var.credentials
  wo_version     = var.credentials_version

  depends_on = [module.lightrun, kubewright_blueprint_resource.shop]
}
