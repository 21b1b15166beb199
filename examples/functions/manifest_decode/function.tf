locals {
  objects = provider::kubewright::manifest_decode(<<-YAML
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
  YAML
  )
}

# The result is an ordinary list, which you can filter or change in HCL.
output "kinds" {
  value = join(", ", [for object in local.objects : object.kind if object.kind != "Namespace"])
}
