# The ID is [cluster:][namespace/]name, where cluster is an entry in the provider's clusters.
terraform import kubewright_agent_injection.orders default/orders
