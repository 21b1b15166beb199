# Installs the Lightrun operator, deploys a Java application, and adds the Lightrun agent to it.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "install" {
  description = "Install the Lightrun operator. Set this to false if the cluster already has it."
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
  description = "The command that starts the application. Defaults to the image's command."
  type        = list(string)
  default     = null
}

variable "init_image" {
  description = "The image that contains the agent. Defaults to Lightrun's latest image."
  type        = string
  default     = null
}

variable "credentials" {
  description = "The agent's credentials from your Lightrun server. They are kept out of plans and state."
  type        = object({ lightrun_key = string, pinned_cert_hash = string })
  ephemeral   = true
}

variable "credentials_version" {
  description = "Change this whenever you change the credentials, to write them and restart the pods."
  type        = string
  default     = "1"
}

module "lightrun" {
  source = "../modules/lightrun"
  count  = var.install ? 1 : 0
}

# The operator appends the agent to JAVA_TOOL_OPTIONS. This resource declares that variable too, and shows no drift.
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
