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
		MarkdownDescription: "Credentials and CA certificates for Helm chart repositories and OCI registries. " +
			"If several entries match a chart's address, the entry with the longest `url` is used.",
		Optional:   true,
		Validators: []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"url": schema.StringAttribute{
				MarkdownDescription: "The address of the repository or registry, starting with `https://` or " +
					"`oci://`. It may have a path. With `http://`, an OCI registry on that host is also reached " +
					"over plain HTTP.",
				Required: true,
			},
			"username": stringSetting("The user to log in as."),
			"password": secretSetting("The user's password or access token."),
			"docker_config": stringSetting("The path of a Docker `config.json` to take the login from, instead of " +
				"`username` and `password`. Its credential helpers are used too. A leading `~` is expanded."),
			"ca_certificate": stringSetting("CA certificates to trust in addition to the system's, in PEM format."),
			"client_certificate": stringSetting("A certificate for a server that requires mutual TLS, " +
				"in PEM format."),
			"client_key": secretSetting("The private key of `client_certificate`, in PEM format."),
		}},
	}
}

func readRegistries(ctx context.Context, registries types.List, diags *diag.Diagnostics) *chart.Source {
	if !attr.IsKnown(registries) {
		return &chart.Source{Unknown: true}
	}
	var entries []struct {
		URL               string       `tfsdk:"url"`
		Username          types.String `tfsdk:"username"`
		Password          types.String `tfsdk:"password"`
		DockerConfig      types.String `tfsdk:"docker_config"`
		CACertificate     types.String `tfsdk:"ca_certificate"`
		ClientCertificate types.String `tfsdk:"client_certificate"`
		ClientKey         types.String `tfsdk:"client_key"`
	}
	diags.Append(registries.ElementsAs(ctx, &entries, false)...)
	source := &chart.Source{}
	for i, entry := range entries {
		registry, err := chart.NewRegistry(chart.RegistrySettings{
			URL:               entry.URL,
			Username:          entry.Username.ValueString(),
			Password:          attr.Password(entry.Password),
			DockerConfig:      entry.DockerConfig.ValueString(),
			CACertificate:     attr.FileText(entry.CACertificate),
			ClientCertificate: attr.FileText(entry.ClientCertificate),
			ClientKey:         attr.FileText(entry.ClientKey),
		})
		if err != nil {
			at := path.Root("registries").AtListIndex(i)
			diags.AddAttributeError(at, "Invalid registry", at.String()+": "+err.Error())
		}
		source.Registries = append(source.Registries, registry)
	}
	return source
}
