package lifecycle

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// identityParts are those of an import ID, of which each type has some.
var identityParts = map[string]identityschema.StringAttribute{
	"cluster":   {Description: attr.ClusterDescription, OptionalForImport: true},
	"namespace": {Description: "Defaults to `default`.", OptionalForImport: true},
	"name":      {Description: "Its name.", RequiredForImport: true},
	"object":    {Description: "The object, as `Kind[.group]/[namespace/]name`. Of several, it is the first.", RequiredForImport: true},
}

// IdentitySchema implements resource.ResourceWithIdentity.
func (l *Resource[M]) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{}
	for part := range l.newModel().Identity() {
		resp.IdentitySchema.Attributes[part] = identityParts[part]
	}
}

func setIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, state Model, diags *diag.Diagnostics) {
	for part, value := range state.Identity() {
		diags.Append(identity.SetAttribute(ctx, path.Root(part), value)...)
	}
}

// identify is the inverse of splitIdentity.
func (l *Resource[M]) identify(ctx context.Context, identity *tfsdk.ResourceIdentity, cluster types.String, rest string, diags *diag.Diagnostics) {
	namespace, name, _ := attr.SplitNamespacedName(rest) // It is only an object's name that this cannot read.
	parts := map[string]*string{"cluster": cluster.ValueStringPointer(), "namespace": &namespace, "name": &name, "object": &rest}
	for part := range l.newModel().Identity() {
		diags.Append(identity.SetAttribute(ctx, path.Root(part), parts[part])...)
	}
}

// splitIdentity is splitImportID for an import block that has an identity.
func splitIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity) (cluster types.String, rest string, err error) {
	var whole types.Object
	err = diagnostics.AsError(identity.Get(ctx, &whole))
	if rest = attr.StringField(whole, "name").ValueString() + attr.StringField(whole, "object").ValueString(); !attr.StringField(whole, "namespace").IsNull() {
		rest = attr.StringField(whole, "namespace").ValueString() + "/" + rest
	}
	return attr.StringField(whole, "cluster"), rest, err
}

// splitImportID takes [cluster:] off an import ID. A colon after the first slash is part of a
// name, as in ClusterRole/system:basic-user.
func splitImportID(id string) (cluster types.String, rest string) {
	head, _, _ := strings.Cut(id, "/")
	if colon := strings.LastIndex(head, ":"); colon >= 0 {
		return types.StringValue(id[:colon]), id[colon+1:]
	}
	return types.StringNull(), id
}
