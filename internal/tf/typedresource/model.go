package typedresource

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Model holds the arguments that every typed resource has. The model of a cluster-scoped kind embeds it.
type Model struct {
	lifecycle.SharedModel
	Name        types.String  `tfsdk:"name"`
	Labels      types.Map     `tfsdk:"labels"`
	Annotations types.Map     `tfsdk:"annotations"`
	Overrides   types.Dynamic `tfsdk:"overrides"`
}

// Location implements lifecycle.Model.
func (m *Model) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name}
}

// Identity implements lifecycle.Model.
func (m *Model) Identity() map[string]types.String { return m.Location() }

// Typed implements ResourceModel.
func (m *Model) Typed() *Model { return m }

// Meta returns the main object's name, labels, annotations and overrides.
func (m *Model) Meta() (typed.Meta, error) {
	overrides, err := ReadFields("overrides", m.Overrides)
	return typed.Meta{
		Name:        m.Name.ValueString(),
		Labels:      attr.StringMap(m.Labels),
		Annotations: attr.StringMap(m.Annotations),
		Overrides:   overrides,
	}, err
}

// NamespacedModel adds the namespace to Model. The model of a namespaced kind embeds it.
type NamespacedModel struct {
	Model
	Namespace types.String `tfsdk:"namespace"`
}

// Location implements lifecycle.Model.
func (m *NamespacedModel) Location() map[string]types.String {
	location := m.Model.Location()
	location["namespace"] = attr.OrDefault(m.Namespace, attr.DefaultNamespace)
	return location
}

// Identity implements lifecycle.Model.
func (m *NamespacedModel) Identity() map[string]types.String { return m.Location() }

// Meta is like Model.Meta, and adds the namespace.
func (m *NamespacedModel) Meta() (typed.Meta, error) {
	meta, err := m.Model.Meta()
	meta.Namespace = attr.OrDefault(m.Namespace, attr.DefaultNamespace).ValueString()
	return meta, err
}

// ReadFields converts an argument that holds a free-form object. It returns nil if the argument is null.
func ReadFields(argument string, value types.Dynamic) (typed.Fields, error) {
	plain, err := attr.ToGo(value)
	fields, isObject := plain.(typed.Fields)
	if err == nil && plain != nil && !isObject {
		err = errors.New("it must be an object. For YAML text, use yamldecode()")
	}
	return fields, diagnostics.InArgument(argument, err)
}
