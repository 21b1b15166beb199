action "kubewright_restart_rollout" "orders" {
  config {
    name = "orders"
  }
}

resource "kubewright_blueprint_resource" "orders_settings" {
  definition = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "orders" }, data = { level = "info" } }

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.kubewright_restart_rollout.orders]
    }
  }
}
