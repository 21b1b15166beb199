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
		"address": stringSetting("The host's DNS name or IP address. It may include a port."),
		"port": schema.Int64Attribute{
			MarkdownDescription: "The SSH port. Defaults to 22.",
			Optional:            true,
			Validators:          []validator.Int64{int64validator.Between(1, 65535)},
		},
		"user": stringSetting("The user to log in as."),
		"via":  stringSetting("The name of another entry in `hosts` to use as a jump host."),
		"ssh_config": stringSetting("The path of an OpenSSH configuration, such as `~/.ssh/config`, in which to " +
			"look up `address`. Its `HostName`, `User`, `Port`, `IdentityFile`, `ProxyJump` and `ProxyCommand` " +
			"apply unless this entry has the matching setting. No such file is read by default."),

		"private_key": secretSetting("The text of the SSH private key to log in with."),
		"private_key_path": stringSetting("The path of an SSH private key, as an alternative to `private_key`. " +
			"A leading `~` is expanded."),
		"passphrase":    secretSetting("The passphrase of the private key, if the key is encrypted."),
		"certificate":   stringSetting("An SSH certificate for the private key: the text of its `-cert.pub` file."),
		"password":      secretSetting("The user's SSH password."),
		"agent":         boolSetting("Whether to also offer the local SSH agent's keys. The agent is never forwarded."),
		"sudo_password": secretSetting("The user's sudo password, if sudo asks for a password."),

		"host_key": stringSetting("The only public key to accept from the host, of any type. " +
			"Use the text of a file such as the host's `/etc/ssh/ssh_host_ed25519_key.pub`."),
		"known_hosts_path": stringSetting("The file in which to look up the host's key if `host_key` is not set. " +
			"Defaults to `~/.ssh/known_hosts`."),
		"accept_new_host_key": boolSetting("Whether to trust a host that is not in `known_hosts_path`, and add its " +
			"key to that file. A key that has changed is still rejected. Defaults to `false`."),

		"connect_timeout": stringSetting("How long to keep trying to connect, for example while the host boots. "+
			"Defaults to `3m`. A refresh tries for at most 10 seconds.", attr.IsDuration),
		"gone": goneSetting("host"),
	}
}

type hostSettingsModel struct {
	Address          types.String `tfsdk:"address"`
	Port             types.Int64  `tfsdk:"port"`
	User             types.String `tfsdk:"user"`
	Via              types.String `tfsdk:"via"`
	SSHConfig        types.String `tfsdk:"ssh_config"`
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
		Address:          m.Address.ValueString(),
		Port:             int(m.Port.ValueInt64()),
		User:             m.User.ValueString(),
		SSHConfig:        m.SSHConfig.ValueString(),
		PrivateKey:       attr.FileText(m.PrivateKey),
		PrivateKeyPath:   m.PrivateKeyPath.ValueString(),
		Passphrase:       attr.FileText(m.Passphrase),
		Certificate:      attr.FileText(m.Certificate),
		Password:         attr.FileText(m.Password),
		Agent:            m.Agent.ValueBool(),
		SudoPassword:     attr.FileText(m.SudoPassword),
		HostKey:          attr.FileText(m.HostKey),
		KnownHostsPath:   m.KnownHostsPath.ValueString(),
		AcceptNewHostKey: m.AcceptNewHostKey.ValueBool(),
		ConnectTimeout:   timeout,
	}
}
