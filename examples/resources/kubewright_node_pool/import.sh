# [cluster:]name
terraform import kubewright_node_pool.hangzhou hangzhou
