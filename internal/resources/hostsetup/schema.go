package hostsetup

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

var (
	isPackageName = attr.MatchesPattern(`^[A-Za-z0-9]([\w.+:-]*[\w+])?$`, "must be a package name, without a version")
	isRepository  = attr.MatchesPattern(`^((https?|file)://[^\s"\\]+|deb [^\r\n]+)\s*$`,
		"must be a URL, or one line of an apt source")
	isPGPKey       = attr.MatchesPattern(`-----BEGIN PGP PUBLIC KEY BLOCK-----`, "must be an ASCII-armoured public key")
	isRegistryName = attr.MatchesPattern(`^[A-Za-z0-9\[][\w.:\[\]-]*$`,
		"must be a registry's host name with an optional port, and without a scheme or a path")
	isMirror      = attr.MatchesPattern(`^https?://[!-~]+$`, "must be an http or https URL")
	isCertificate = attr.MatchesPattern(`-----BEGIN CERTIFICATE-----`, "must be a PEM-encoded certificate")
	isNoProxy     = attr.MatchesPattern(`^[\w.:/*\[\]-]+$`, "must be one host name, domain, IP address or CIDR range")
)

func resourceSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Sets up a Linux host over SSH. It installs packages, writes files, prepares the host " +
			"for kubeadm and runs your own steps, in that order. It checks each item first, and changes only the " +
			"items that differ. Nothing is undone when you remove an item or destroy the resource.",
		Attributes: map[string]schema.Attribute{
			"proxy":         proxyAttribute(),
			"packages":      packagesAttribute(),
			"files":         filesAttribute(),
			"kubernetes":    kubernetesAttribute(),
			"steps":         stepsAttribute(),
			"guard_summary": summary.Guards(),
		},
	}
}

func proxyAttribute() schema.Attribute {
	url := attr.RequiredString("The proxy's URL, such as `http://proxy.example.com:3128`. It may include a user "+
		"name and password, which are then stored in Terraform state.", attr.StringCheck(host.CheckProxyURL))
	url.Sensitive = true
	noProxy := attr.OptionalStringList("Host names, domains and addresses to reach directly, such as your own " +
		"mirrors. Localhost, the private address ranges, `.svc` and `.cluster.local` are always included.")
	noProxy.Validators = append(noProxy.Validators, listvalidator.ValueStringsAre(isNoProxy))
	return schema.SingleNestedAttribute{
		MarkdownDescription: "An HTTP proxy for the packages that the provider installs and, with `kubernetes`, " +
			"for the images that containerd pulls.",
		Optional:   true,
		Attributes: map[string]schema.Attribute{"url": url, "no_proxy": noProxy},
	}
}

func packagesAttribute() schema.Attribute {
	packages := attr.OptionalStringList("The names of packages to install with apt or dnf. " +
		"A package that is already installed is not upgraded.")
	packages.Validators = append(packages.Validators, listvalidator.ValueStringsAre(isPackageName))
	return packages
}

func filesAttribute() schema.Attribute {
	const description = "Files to write. Each file is replaced atomically. " +
		"Missing parent directories are created, and get the file's `owner`."
	return attr.OptionalObjectList(description, map[string]schema.Attribute{
		"path": attr.RequiredString("The file's absolute path. If it is a symbolic link, its target is written.",
			attr.IsAbsolutePath),
		"content": attr.RequiredString("The file's whole content. It is stored in Terraform state."),
		"owner": attr.OptionalString("The file's owner, as `user` or `user:group`. By default, an existing file "+
			"keeps its owner, and a new file belongs to the user who writes it, which is usually root.", attr.IsOwner),
		"mode": attr.OptionalString("The file's octal mode, such as `0600`. By default, an existing file keeps "+
			"its mode, and a new file gets `0644`.", attr.IsMode),
		"sudo": attr.OptionalBool("Whether to write the file as root instead of as the SSH user. Defaults to `true`."),
	})
}

func stepsAttribute() schema.Attribute {
	const description = "Your own shell scripts, which run in order. A step with a `check` runs whenever the check " +
		"fails. A step without a `check` runs once, and again when its `name`, `run` or `env` changes."
	return attr.OptionalObjectList(description, map[string]schema.Attribute{
		"name":  attr.OptionalString(attr.StepNameDescription),
		"check": attr.OptionalString(attr.StepCheckDescription),
		"run":   attr.RequiredString(attr.StepRunDescription),
		"sudo":  attr.OptionalBool(attr.StepSudoDescription),
		"env": schema.MapAttribute{
			MarkdownDescription: attr.StepEnvDescription,
			Optional:            true,
			Sensitive:           true,
			ElementType:         types.StringType,
			Validators:          attr.StepEnvValidators,
		},
	})
}

func kubernetesAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Prepares the host for kubeadm. This turns swap off, loads kernel modules, sets " +
			"sysctls, installs and configures containerd, and installs kubeadm, kubelet and kubectl at a pinned " +
			"version. The host must run a distribution of the Debian or RHEL family.",
		Optional: true,
		Attributes: map[string]schema.Attribute{
			"version": attr.RequiredString("The Kubernetes version to install. A minor version such as `\"1.34\"` "+
				"installs the newest patch version at that time, and `\"1.34.3\"` installs exactly that version. "+
				"On a node, a change installs only kubeadm, and the node's own `version` does the upgrade.",
				attr.IsKubernetesVersion),
			"package_repository": attr.OptionalString("The repository to install Kubernetes from. Give the URL of "+
				"the directory that contains `Release` or `repodata`, or for apt a whole source line such as "+
				"`deb [trusted=yes] http://mirror/ ./`. Defaults to the Kubernetes project's repository.",
				isRepository),
			"package_key": attr.OptionalString("The repository's signing key, as ASCII-armoured text. By default, "+
				"the host downloads `Release.key` or `repodata/repomd.xml.key` from the repository. If "+
				"`package_repository` is an apt source line, that line must refer to this key with "+
				"`signed-by=/etc/apt/keyrings/kubernetes.asc`.", isPGPKey),
			"image_repository": attr.OptionalString("The registry and path from which containerd pulls the pause "+
				"image. Use the same value as `init.image_repository` in `kubewright_kubeadm_node`.",
				attr.IsImageRepository),
			"registries":       registriesAttribute(),
			"firewall_sources": firewallSourcesAttribute(),
			"containerd_config": attr.OptionalString("TOML to merge into containerd's `config.toml`. It overrides "+
				"the provider's own settings. If that file already configures plugins, use the plugin names of its "+
				"`version`. containerd is restarted only if a value changes.",
				attr.StringCheck(host.CheckContainerdConfig)),
		},
	}
}

func firewallSourcesAttribute() schema.Attribute {
	sources := attr.OptionalStringList("The addresses or CIDR ranges of the cluster's nodes. If firewalld or ufw " +
		"is active, the cluster's ports are opened to them. By default, they are opened to the private IPv4 " +
		"ranges, and only before the host becomes a node. An empty list leaves the firewall alone.")
	sources.Validators = append(sources.Validators, listvalidator.ValueStringsAre(attr.StringCheck(host.CheckNetwork)))
	return sources
}

func registriesAttribute() schema.Attribute {
	mirrors := attr.OptionalStringList("The URLs of mirrors to try, in order, before the registry itself.")
	mirrors.Validators = append(mirrors.Validators, listvalidator.ValueStringsAre(isMirror))
	return schema.MapNestedAttribute{
		MarkdownDescription: "Mirrors and TLS settings for image registries. Each key is a registry as it appears " +
			"in image names, such as `docker.io` or `registry.example.com:5000`.",
		Optional:   true,
		Validators: []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(isRegistryName)},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"mirrors": mirrors,
			"insecure": attr.OptionalBool("Whether to skip certificate verification for the registry and its " +
				"mirrors, and to fall back to plain HTTP. Defaults to `false`."),
			"ca_certificate": attr.OptionalString("A PEM-encoded CA certificate to trust for the registry and its "+
				"mirrors.", isCertificate),
		}},
	}
}
