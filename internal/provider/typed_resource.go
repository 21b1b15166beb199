package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// newTypedResource is all that a typed resource is, beside its model's methods. Describe is the
// inverse of the model's design, for an import.
func newTypedResource[T any, M interface {
	*T
	typedConfig[M, D]
}, D typed.Design](name string, s schema.Schema, catalog typed.Catalog[D], describe func(D) arguments) kubernetesResource {
	return &lifecycle[M]{name: name, schema: s, newModel: func() M { return new(T) }, driver: typedDriver[M, D]{catalog: catalog, describe: describe}}
}

// typedSchema adds the attributes of typedModel. The main object is named in their descriptions.
func typedSchema(description, main string, name validator.String, attributes map[string]schema.Attribute) schema.Schema {
	attributes["name"] = required("The name of the "+main+". Changing it replaces the resource.", name)
	attributes["labels"] = labelsAttribute("Labels of the " + main + ".")
	attributes["annotations"] = annotationsAttribute("Annotations of the " + main + ".")
	attributes["overrides"] = schema.DynamicAttribute{
		MarkdownDescription: "An object in Kubernetes' own spelling that is merged into the " + main + " last. Maps are merged, lists are replaced, and `null` removes a field.",
		Optional:            true,
	}
	return schema.Schema{MarkdownDescription: description, Attributes: attributes}
}

var namespaceAttribute = optional("Defaults to `default`. Changing it replaces the resource.", isNamespace)

// typedModel holds the arguments of every typed resource.
type typedModel struct {
	sharedModel
	Name        types.String  `tfsdk:"name"`
	Labels      types.Map     `tfsdk:"labels"`
	Annotations types.Map     `tfsdk:"annotations"`
	Overrides   types.Dynamic `tfsdk:"overrides"`
}

func (m *typedModel) location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name}
}

func (m *typedModel) identity() map[string]types.String { return m.location() }

func (m *typedModel) typed() *typedModel { return m }

func (m *typedModel) meta() (typed.Meta, error) {
	overrides, err := fieldsIn("overrides", m.Overrides)
	return typed.Meta{Name: m.Name.ValueString(), Labels: tfvalue.StringMap(m.Labels), Annotations: tfvalue.StringMap(m.Annotations), Overrides: overrides}, err
}

// namespacedModel is typedModel for a kind that has namespaces.
type namespacedModel struct {
	typedModel
	Namespace types.String `tfsdk:"namespace"`
}

func (m *namespacedModel) location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name, "namespace": orDefault(m.Namespace, defaultNamespace)}
}

func (m *namespacedModel) identity() map[string]types.String { return m.location() }

func (m *namespacedModel) meta() (typed.Meta, error) {
	meta, err := m.typedModel.meta()
	meta.Namespace = orDefault(m.Namespace, defaultNamespace).ValueString()
	return meta, err
}

// fieldsIn reads an argument that is a free-form object, or null.
func fieldsIn(argument string, value types.Dynamic) (typed.Fields, error) {
	plain, err := tfvalue.ToGo(value)
	fields, isObject := plain.(typed.Fields)
	if err == nil && plain != nil && !isObject {
		err = errors.New("it must be an object. For YAML text, use yamldecode()")
	}
	return fields, inArgument(argument, err)
}

// observer sets computed attributes: all of them on a refresh, and the unknown ones after an apply.
type observer struct{ refresh bool }

func observe[T attr.Value](o observer, attribute *T, value T) {
	if o.refresh || (*attribute).IsUnknown() {
		*attribute = value
	}
}
