# [cluster:][namespace/]name
terraform import kubewright_helm_release.podinfo podinfo/podinfo
