package config

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

func clusterAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"config_path":    stringSetting("The path of a kubeconfig file. A leading `~` is expanded."),
		"config_content": secretSetting("The text of a kubeconfig."),
		"config_context": stringSetting("The context to use from `config_path` or `config_content`. " +
			"Defaults to the kubeconfig's current context."),
		"in_cluster": boolSetting("Whether to connect as the service account of the pod that Terraform runs in."),
		"from_host": stringSetting("The name of a kubeadm control plane node in `hosts`. The provider reads that " +
			"node's `admin.conf` when it first needs the cluster, and reaches the API server through SSH."),
		"from_hosts": schema.ListAttribute{
			MarkdownDescription: "Like `from_host`, but names several control planes of one cluster. The provider " +
				"uses whichever answers, and moves to another if that one fails. Hosts that are `gone` are skipped.",
			Optional:    true,
			ElementType: types.StringType,
			Validators:  []validator.List{listvalidator.NoNullValues()},
		},
		"host": stringSetting("The address of the API server. The scheme defaults to `https://`."),

		"cluster_ca_certificate": stringSetting("The CA certificate of the API server at `host`, in PEM format."),
		"client_certificate":     stringSetting("A client certificate for `host`, in PEM format."),
		"client_key":             secretSetting("The private key of `client_certificate`, in PEM format."),
		"token":                  secretSetting("A bearer token for `host`."),
		"gcp_service_account": secretSetting("The JSON key of a Google service account, for a GKE cluster at " +
			"`host`. Access tokens are renewed when they expire."),
		"insecure":        boolSetting("Whether to skip verifying the certificate of `host`. Defaults to `false`."),
		"tls_server_name": stringSetting("The name to expect in the server's certificate, if it differs from `host`."),
		"proxy_url":       secretSetting("The URL of an `http`, `https` or `socks5` proxy for reaching `host`."),
		"exec":            execAttribute(),

		"gone": goneSetting("cluster"),
	}
}

func execAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "A credential plugin for `host`. It runs again whenever its credential expires.",
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"api_version": stringSetting("The API version of the plugin's `ExecCredential`. " +
				"Defaults to `client.authentication.k8s.io/v1`."),
			"command": schema.StringAttribute{MarkdownDescription: "The program to run.", Required: true},
			"args": schema.ListAttribute{
				MarkdownDescription: "The program's arguments.",
				Optional:            true,
				ElementType:         types.StringType,
			},
			"env": schema.MapAttribute{
				MarkdownDescription: "Additional environment variables for the program.",
				Optional:            true,
				Sensitive:           true,
				ElementType:         types.StringType,
			},
		},
	}
}

type clusterModel struct {
	ConfigPath           types.String `tfsdk:"config_path"`
	ConfigContent        types.String `tfsdk:"config_content"`
	ConfigContext        types.String `tfsdk:"config_context"`
	InCluster            types.Bool   `tfsdk:"in_cluster"`
	FromHost             types.String `tfsdk:"from_host"`
	FromHosts            types.List   `tfsdk:"from_hosts"`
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
		FromHosts:     attr.Strings(m.FromHosts),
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
	if m.ConfigPath.ValueString() != "" {
		settings.ConfigPaths = []string{m.ConfigPath.ValueString()}
	}
	if m.Exec != nil {
		settings.Exec = &connection.Exec{
			APIVersion: m.Exec.APIVersion.ValueString(),
			Command:    m.Exec.Command.ValueString(),
			Args:       attr.Strings(m.Exec.Args),
			Env:        attr.StringMap(m.Exec.Env),
		}
	}
	return settings
}
