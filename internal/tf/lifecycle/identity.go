package lifecycle

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// identityParts are the parts of an import ID. Each type uses some of them.
var identityParts = map[string]identityschema.StringAttribute{
	"cluster":   {Description: attr.ClusterDescription, OptionalForImport: true},
	"namespace": {Description: "The namespace to import from. Defaults to `default`.", OptionalForImport: true},
	"name":      {Description: "The value of the resource's `name` argument.", RequiredForImport: true},
	"object": {
		Description: "The object, as `Kind[.group]/[namespace/]name`. " +
			"If the resource has several objects, this is the first in alphabetical order.",
		RequiredForImport: true,
	},
}

// IdentitySchema implements resource.ResourceWithIdentity.
func (r *Resource[M]) IdentitySchema(
	_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse,
) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{}
	for part := range r.newModel().Identity() {
		resp.IdentitySchema.Attributes[part] = identityParts[part]
	}
}

func setIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, state Model, diags *diag.Diagnostics) {
	for part, value := range state.Identity() {
		diags.Append(identity.SetAttribute(ctx, path.Root(part), value)...)
	}
}

// importID names something to import.
type importID struct {
	// cluster is null for the default cluster.
	cluster types.String
	// name is in the form that Driver.Find accepts.
	name string
}

// parseImportID parses [cluster:]name. A colon after the first slash is part of the name, as in
// ClusterRole/system:basic-user.
func parseImportID(text string) importID {
	head, _, _ := strings.Cut(text, "/")
	colon := strings.LastIndex(head, ":")
	if colon < 0 {
		return importID{cluster: types.StringNull(), name: text}
	}
	return importID{cluster: types.StringValue(text[:colon]), name: text[colon+1:]}
}

// requestedImportID reads an import's ID, or its identity if it has no ID.
func requestedImportID(ctx context.Context, req resource.ImportStateRequest) (importID, error) {
	if req.ID != "" {
		return parseImportID(req.ID), nil
	}
	var parts types.Object
	err := diagnostics.AsError(req.Identity.Get(ctx, &parts))
	// A type's identity has either a name or an object.
	name := attr.StringField(parts, "name").ValueString() + attr.StringField(parts, "object").ValueString()
	namespace := attr.StringField(parts, "namespace")
	if !namespace.IsNull() {
		name = namespace.ValueString() + "/" + name
	}
	return importID{cluster: attr.StringField(parts, "cluster"), name: name}, err
}

// setListedIdentity sets the identity of a query result, from which requestedImportID recovers the same ID.
func (r *Resource[M]) setListedIdentity(ctx context.Context, result *list.ListResult, id importID) {
	namespace, name, _ := attr.SplitNamespacedName(id.name) // This fails only for blueprints, which use "object".
	parts := map[string]*string{
		"cluster":   id.cluster.ValueStringPointer(),
		"namespace": &namespace,
		"name":      &name,
		"object":    &id.name,
	}
	for part := range r.newModel().Identity() {
		result.Diagnostics.Append(result.Identity.SetAttribute(ctx, path.Root(part), parts[part])...)
	}
}
