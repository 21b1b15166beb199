terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

variable "kubeconfig" { type = string }
variable "namespace" { type = string }
variable "step" { type = object({ name = string, format = string, dir = string, values = string }) }

provider "kubewright" {
  kubernetes = { config_path = var.kubeconfig }
}

resource "kubewright_helm_release" "input" {
  count = var.step.format == "chart" ? 1 : 0

  name      = var.step.name
  namespace = var.namespace
  chart     = var.step.dir
  values    = var.step.values == "" ? null : [file(var.step.values)]

  # A plan otherwise hides what comes from a values file, which may be an image.
  show_values = var.step.values != ""

  wait             = false
  disable_webhooks = true

  # These give the helm CLI's behaviour where the default deliberately differs.
  crds              = "create"
  dependency_update = false
  allow_data_loss   = true
}

resource "kubewright_blueprint_resource" "input" {
  count = var.step.format == "chart" ? 0 : 1

  namespace = var.namespace
  files     = var.step.format == "manifests" ? [var.step.dir] : null
  kustomize = var.step.format == "kustomization" ? var.step.dir : null

  wait            = false
  allow_data_loss = true
}
