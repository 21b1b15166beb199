package config

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

func hostAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"address": textSetting("Its name or IP address, with or without a port."),
		"port":    schema.Int64Attribute{MarkdownDescription: "Defaults to 22.", Optional: true, Validators: []validator.Int64{int64validator.Between(1, 65535)}},
		"user":    textSetting("The user to log in as."),
		"via":     textSetting("The key of another host, through which this one is reached."),

		"private_key":      secretSetting("The text of a private key."),
		"private_key_path": textSetting("Instead: the path of one. `~` is expanded."),
		"passphrase":       secretSetting("The key's passphrase."),
		"certificate":      textSetting("The text of the key's `-cert.pub` file."),
		"password":         secretSetting("The user's password for SSH."),
		"agent":            switchSetting("Offer the keys of the local SSH agent too. It is never forwarded."),
		"sudo_password":    secretSetting("The user's password for sudo, if that asks for one."),

		"host_key":            textSetting("The one key to accept from the host, as the line of a `.pub` file of any type, such as its `/etc/ssh/ssh_host_ed25519_key.pub`."),
		"known_hosts_path":    textSetting("Instead: the file in which its key must be. Defaults to `~/.ssh/known_hosts`."),
		"accept_new_host_key": switchSetting("Add the key of a host that is not in that file. A key that has changed is still refused."),

		"connect_timeout": textSetting("How long to keep trying while the host boots. Defaults to `3m`. A refresh tries for 10 seconds at most.", attr.IsDuration),
		"gone": switchSetting("The host is dead: nothing connects to it, and deleting its resources only forgets them. " +
			"Remove the entry after its resources, not with them."),
	}
}

type hostSettingsModel struct {
	Address          types.String `tfsdk:"address"`
	Port             types.Int64  `tfsdk:"port"`
	User             types.String `tfsdk:"user"`
	Via              types.String `tfsdk:"via"`
	PrivateKey       types.String `tfsdk:"private_key"`
	PrivateKeyPath   types.String `tfsdk:"private_key_path"`
	Passphrase       types.String `tfsdk:"passphrase"`
	Certificate      types.String `tfsdk:"certificate"`
	Password         types.String `tfsdk:"password"`
	Agent            types.Bool   `tfsdk:"agent"`
	SudoPassword     types.String `tfsdk:"sudo_password"`
	HostKey          types.String `tfsdk:"host_key"`
	KnownHostsPath   types.String `tfsdk:"known_hosts_path"`
	AcceptNewHostKey types.Bool   `tfsdk:"accept_new_host_key"`
	ConnectTimeout   types.String `tfsdk:"connect_timeout"`
	Gone             types.Bool   `tfsdk:"gone"`
}

func (m hostSettingsModel) settings() remote.Settings {
	timeout, _ := time.ParseDuration(m.ConnectTimeout.ValueString()) // The schema has checked it.
	return remote.Settings{
		Address: m.Address.ValueString(), Port: int(m.Port.ValueInt64()), User: m.User.ValueString(),
		PrivateKey: attr.FileText(m.PrivateKey), PrivateKeyPath: m.PrivateKeyPath.ValueString(), Passphrase: attr.FileText(m.Passphrase),
		Certificate: attr.FileText(m.Certificate), Password: attr.FileText(m.Password), Agent: m.Agent.ValueBool(), SudoPassword: attr.FileText(m.SudoPassword),
		HostKey: attr.FileText(m.HostKey), KnownHostsPath: m.KnownHostsPath.ValueString(), AcceptNewHostKey: m.AcceptNewHostKey.ValueBool(),
		ConnectTimeout: timeout,
	}
}
