# [cluster:]Kind[.group]/[namespace/]name
terraform import kubewright_blueprint_resource.web Service/shop/web
terraform import kubewright_blueprint_resource.reader edge:ClusterRole/shop:reader
