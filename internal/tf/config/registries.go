package config

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

func registriesAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "Logins and authorities for chart repositories and OCI registries. A chart gets the entry with the longest `url` that covers it.",
		Optional:            true,
		Validators:          []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"url": schema.StringAttribute{
				MarkdownDescription: "An `https://` or `oci://` address, with or without a path. `http://` also makes an OCI registry on that host plain HTTP.",
				Required:            true,
			},
			"username":       schema.StringAttribute{MarkdownDescription: "The user to log in as.", Optional: true},
			"password":       schema.StringAttribute{MarkdownDescription: "Their password or token.", Optional: true, Sensitive: true},
			"ca_certificate": schema.StringAttribute{MarkdownDescription: "PEM certificates to trust beside the system's.", Optional: true},
		}},
	}
}

func readRegistries(ctx context.Context, registries types.List, diags *diag.Diagnostics) *chart.Source {
	if !attr.IsKnown(registries) {
		return &chart.Source{Unknown: true}
	}
	var entries []struct {
		URL           string       `tfsdk:"url"`
		Username      types.String `tfsdk:"username"`
		Password      types.String `tfsdk:"password"`
		CACertificate types.String `tfsdk:"ca_certificate"`
	}
	diags.Append(registries.ElementsAs(ctx, &entries, false)...)
	source := &chart.Source{}
	for i, entry := range entries {
		registry, err := chart.NewRegistry(entry.URL, entry.Username.ValueString(), attr.Password(entry.Password), attr.FileText(entry.CACertificate))
		if at := path.Root("registries").AtListIndex(i); err != nil {
			diags.AddAttributeError(at, "Invalid registry", at.String()+": "+err.Error())
		}
		source.Registries = append(source.Registries, registry)
	}
	return source
}
