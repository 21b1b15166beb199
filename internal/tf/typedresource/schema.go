package typedresource

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Schema adds the attributes of Model to a typed resource's own. Their descriptions mention mainKind, which is
// the kind of the main object, and isName validates that object's name.
func Schema(
	description, mainKind string, isName validator.String, attributes map[string]schema.Attribute,
) schema.Schema {
	attributes["name"] = attr.RequiredString(
		"The name of the "+mainKind+". Changing it replaces the resource.", isName)
	attributes["labels"] = attr.Labels("Labels to set on the " + mainKind + ".")
	attributes["annotations"] = attr.Annotations("Annotations to set on the " + mainKind + ".")
	attributes["overrides"] = schema.DynamicAttribute{
		MarkdownDescription: "Fields of the " + mainKind + " for which there is no argument, written as an object " +
			"with the field names of a Kubernetes manifest. It is merged in after all other arguments: " +
			"maps are merged, lists are replaced, and `null` removes a field.",
		Optional: true,
	}
	return schema.Schema{MarkdownDescription: description, Attributes: attributes}
}

// NamespaceAttribute is the namespace argument of a NamespacedModel.
var NamespaceAttribute = attr.OptionalString(
	"The namespace in which the objects are created. Defaults to `default`. Changing it replaces the resource.",
	attr.IsNamespace)
