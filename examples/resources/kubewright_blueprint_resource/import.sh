# The ID is [cluster:]Kind[.group]/[namespace/]name, where cluster is an entry in the provider's clusters.
terraform import kubewright_blueprint_resource.web Service/shop/web
terraform import kubewright_blueprint_resource.reader edge:ClusterRole/shop:reader
