variable "cluster" {
  description = "The name of an entry in the provider's clusters. Omit it to use the default cluster."
  type        = string
  default     = null
}

variable "wait" {
  description = "Wait until each addon is ready."
  type        = bool
  default     = true
}

variable "storage_class" {
  description = "The StorageClass of the addons' PVCs. Defaults to the cluster's default class."
  type        = string
  default     = null
}

variable "ingress_class" {
  description = "The IngressClass that the ingress addon creates, and that Harbor and the ACME issuer use."
  type        = string
  default     = "traefik"
}

variable "secrets" {
  description = <<-EOT
    Passwords for the enabled addons, kept out of state and plans. Never change harbor_key: it encrypts Harbor's data.
  EOT
  ephemeral   = true
  sensitive   = true
  nullable    = false
  default     = {}
  type = object({
    grafana_password  = optional(string)
    minio_password    = optional(string)
    influxdb_password = optional(string)
    influxdb_token    = optional(string)
    harbor_password   = optional(string)
    harbor_key        = optional(string)
  })

  validation {
    condition     = var.grafana == null || try(length(var.secrets.grafana_password) >= 8, false)
    error_message = "grafana needs secrets.grafana_password, of 8 characters or more."
  }

  validation {
    condition     = var.minio == null || try(length(var.secrets.minio_password) >= 8, false)
    error_message = "minio needs secrets.minio_password, of 8 characters or more."
  }

  validation {
    condition     = var.influxdb == null || try(length(var.secrets.influxdb_password) >= 8 && length(var.secrets.influxdb_token) >= 8, false)
    error_message = "influxdb needs secrets.influxdb_password and secrets.influxdb_token, each of 8 characters or more."
  }

  validation {
    condition     = var.harbor == null || try(length(var.secrets.harbor_password) >= 8 && can(regex("^[ -~]{16}$", var.secrets.harbor_key)), false)
    error_message = "harbor needs secrets.harbor_password, of 8 characters or more, and secrets.harbor_key, of exactly 16 ASCII characters."
  }
}

variable "secrets_version" {
  description = "Raise this whenever you change secrets. A plan cannot detect that change by itself."
  type        = number
  default     = 1
}

# An addon is off while its variable is null. In each addon, values (a list of YAML texts) overrides the other settings,
# and chart is a directory, archive or URL to install instead of the chart from the repository.

variable "prometheus" {
  description = "Installs Prometheus, with the node exporter and kube-state-metrics."
  default     = null
  type = object({
    size          = optional(string, "8Gi")
    retention     = optional(string, "15d")
    namespace     = optional(string, "prometheus")
    values        = optional(list(string), [])
    repository    = optional(string, "https://prometheus-community.github.io/helm-charts")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "grafana" {
  description = "Installs Grafana, with Prometheus as a data source if that addon is enabled."
  default     = null
  type = object({
    size          = optional(string, "10Gi")
    namespace     = optional(string, "grafana")
    local_disk    = optional(object({ host = string, node = string, path = string }))
    values        = optional(list(string), [])
    repository    = optional(string, "https://grafana-community.github.io/helm-charts")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "minio" {
  description = "Installs MinIO as a single server. MinIO is no longer maintained."
  default     = null
  type = object({
    size          = optional(string, "50Gi")
    namespace     = optional(string, "minio")
    local_disk    = optional(object({ host = string, node = string, path = string }))
    values        = optional(list(string), [])
    repository    = optional(string, "https://charts.min.io")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "influxdb" {
  description = "Installs InfluxDB 2."
  default     = null
  type = object({
    size          = optional(string, "10Gi")
    namespace     = optional(string, "influxdb")
    values        = optional(list(string), [])
    repository    = optional(string, "https://helm.influxdata.com")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "harbor" {
  description = "Installs Harbor behind an Ingress for host. size is the size of the volume that stores images."
  default     = null
  type = object({
    host          = string
    size          = optional(string, "50Gi")
    namespace     = optional(string, "harbor")
    values        = optional(list(string), [])
    repository    = optional(string, "https://helm.goharbor.io")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "metallb" {
  description = <<-EOT
    Installs MetalLB in layer 2 mode. addresses lists unused ranges of the nodes' network, such as 192.0.2.240/28 or
    192.0.2.240-192.0.2.250.
  EOT
  default     = null
  type = object({
    addresses     = list(string)
    namespace     = optional(string, "metallb-system")
    values        = optional(list(string), [])
    repository    = optional(string, "https://metallb.github.io/metallb")
    chart         = optional(string)
    chart_version = optional(string)
  })

  validation {
    condition     = var.metallb == null || try(length(var.metallb.addresses) > 0, false)
    error_message = "metallb needs at least one range in addresses."
  }
}

variable "ingress" {
  description = <<-EOT
    Installs Traefik as the default ingress controller. service_type defaults to LoadBalancer if metallb is enabled, and
    to NodePort otherwise.
  EOT
  default     = null
  type = object({
    service_type  = optional(string)
    namespace     = optional(string, "traefik")
    values        = optional(list(string), [])
    repository    = optional(string, "https://traefik.github.io/charts")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "cert_manager" {
  description = <<-EOT
    Installs cert-manager and a ClusterIssuer whose name is issuer. The issuer uses ACME with HTTP-01 if acme_email is
    set, and is self-signed otherwise.
  EOT
  default     = null
  type = object({
    issuer        = optional(string, "default")
    acme_email    = optional(string)
    acme_server   = optional(string, "https://acme-v02.api.letsencrypt.org/directory")
    namespace     = optional(string, "cert-manager")
    values        = optional(list(string), [])
    repository    = optional(string, "https://charts.jetstack.io")
    chart         = optional(string)
    chart_version = optional(string)
  })
}

variable "console" {
  description = "Installs the OKD console. Anyone who may port-forward to its pod gets the permissions of cluster_role."
  default     = null
  type = object({
    cluster_role = optional(string, "view")
    namespace    = optional(string, "okd-console")
    image        = optional(string, "quay.io/openshift/origin-console:4.20")
  })
}
