locals {
  objects = provider::kubewright::manifest_decode(<<-YAML
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
  YAML
  )
}

# Filter or change them in HCL, and give the list to a blueprint's `definition`.
output "kinds" {
  value = join(", ", [for object in local.objects : object.kind if object.kind != "Namespace"])
}
