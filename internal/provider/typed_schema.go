package provider

// TypedSchema is the provider block's own schema, which Terraform does not see.
var TypedSchema = providerSchema
