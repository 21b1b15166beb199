package typedresource

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Schema returns a schema with the given attributes and those of Model. Their descriptions name the main object's
// kind.
func Schema(description, main string, name validator.String, attributes map[string]schema.Attribute) schema.Schema {
	attributes["name"] = attr.RequiredString("The name of the "+main+". Changing it replaces the resource.", name)
	attributes["labels"] = attr.Labels("Labels of the " + main + ".")
	attributes["annotations"] = attr.Annotations("Annotations of the " + main + ".")
	attributes["overrides"] = schema.DynamicAttribute{
		MarkdownDescription: "An object in Kubernetes' own spelling that is merged into the " + main + " last. Maps are merged, lists are replaced, and `null` removes a field.",
		Optional:            true,
	}
	return schema.Schema{MarkdownDescription: description, Attributes: attributes}
}

// NamespaceAttribute is the namespace argument of a NamespacedModel.
var NamespaceAttribute = attr.OptionalString("Defaults to `default`. Changing it replaces the resource.", attr.IsNamespace)
