# [cluster:][namespace/]name
terraform import kubewright_united_deployment.web default/web
