# [cluster:][namespace/]name
terraform import kubewright_agent_injection.orders default/orders
