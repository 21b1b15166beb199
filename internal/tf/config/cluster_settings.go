package config

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Most attributes of the provider block are one of these.

func textSetting(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description, Validators: validators}
}

func secretSetting(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

func switchSetting(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

func clusterAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"config_path":    textSetting("Source: the path of a kubeconfig. `~` is expanded."),
		"config_content": secretSetting("Source: the text of a kubeconfig."),
		"config_context": textSetting("The kubeconfig's context. Defaults to its current one."),
		"in_cluster":     switchSetting("Source: the service account of the pod that Terraform runs in."),
		"from_host":      textSetting("Source: the key in `hosts` of a kubeadm control plane. Its `admin.conf` is read when first needed, and the API is reached through SSH."),
		"host":           textSetting("Source: the API server's address. Without a scheme, `https://` is assumed."),

		"cluster_ca_certificate": textSetting("With `host`: the authority to trust, as PEM text."),
		"client_certificate":     textSetting("With `host`: a client certificate, as PEM text."),
		"client_key":             secretSetting("With `host`: that certificate's key, as PEM text."),
		"token":                  secretSetting("With `host`: a bearer token."),
		"gcp_service_account":    secretSetting("With `host`: the JSON key of a Google service account. Its tokens are renewed as they expire."),
		"insecure":               switchSetting("With `host`: do not check the server's certificate."),
		"tls_server_name":        textSetting("With `host`: the name to expect in the server's certificate."),
		"proxy_url":              secretSetting("With `host`: an `http`, `https` or `socks5` proxy."),
		"exec": schema.SingleNestedAttribute{
			MarkdownDescription: "With `host`: a credential plugin. It is run again whenever its credential expires.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"api_version": textSetting("Defaults to `client.authentication.k8s.io/v1`."),
				"command":     schema.StringAttribute{Required: true, MarkdownDescription: "The program to run."},
				"args":        schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Its arguments."},
				"env": schema.MapAttribute{
					Optional: true, Sensitive: true, ElementType: types.StringType, MarkdownDescription: "Further environment variables.",
				},
			},
		},

		"gone": switchSetting("The cluster is dead: nothing connects to it, and deleting its resources only forgets them. " +
			"Remove the entry after its resources, not with them."),
	}
}

type clusterModel struct {
	ConfigPath           types.String `tfsdk:"config_path"`
	ConfigContent        types.String `tfsdk:"config_content"`
	ConfigContext        types.String `tfsdk:"config_context"`
	InCluster            types.Bool   `tfsdk:"in_cluster"`
	FromHost             types.String `tfsdk:"from_host"`
	Host                 types.String `tfsdk:"host"`
	ClusterCACertificate types.String `tfsdk:"cluster_ca_certificate"`
	ClientCertificate    types.String `tfsdk:"client_certificate"`
	ClientKey            types.String `tfsdk:"client_key"`
	Token                types.String `tfsdk:"token"`
	GCPServiceAccount    types.String `tfsdk:"gcp_service_account"`
	Insecure             types.Bool   `tfsdk:"insecure"`
	TLSServerName        types.String `tfsdk:"tls_server_name"`
	ProxyURL             types.String `tfsdk:"proxy_url"`
	Exec                 *execModel   `tfsdk:"exec"`
	Gone                 types.Bool   `tfsdk:"gone"`
}

type execModel struct {
	APIVersion types.String `tfsdk:"api_version"`
	Command    types.String `tfsdk:"command"`
	Args       types.List   `tfsdk:"args"`
	Env        types.Map    `tfsdk:"env"`
}

func (m clusterModel) settings() connection.Settings {
	settings := connection.Settings{
		ConfigContent: m.ConfigContent.ValueString(),
		ConfigContext: m.ConfigContext.ValueStringPointer(),
		InCluster:     m.InCluster.ValueBool(),
		FromHost:      m.FromHost.ValueString(),
		Endpoint: connection.Endpoint{
			Host:                 m.Host.ValueString(),
			ClusterCACertificate: attr.FileText(m.ClusterCACertificate),
			ClientCertificate:    attr.FileText(m.ClientCertificate),
			ClientKey:            attr.FileText(m.ClientKey),
			Token:                attr.FileText(m.Token),
			GCPServiceAccount:    attr.FileText(m.GCPServiceAccount),
			Insecure:             m.Insecure.ValueBool(),
			TLSServerName:        m.TLSServerName.ValueString(),
			ProxyURL:             m.ProxyURL.ValueString(),
		},
	}
	if path := m.ConfigPath.ValueString(); path != "" {
		settings.ConfigPaths = []string{path}
	}
	if m.Exec != nil {
		settings.Exec = &connection.Exec{
			APIVersion: m.Exec.APIVersion.ValueString(), Command: m.Exec.Command.ValueString(),
			Args: attr.Strings(m.Exec.Args), Env: attr.StringMap(m.Exec.Env),
		}
	}
	return settings
}
