package hostsetup

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

func resourceSchema() schema.Schema {
	packages := attr.OptionalStringList("Packages to install, by name. One that is installed is not upgraded.")
	packages.Validators = append(packages.Validators, listvalidator.ValueStringsAre(attr.Matching(`^[A-Za-z0-9]([\w.+:-]*[\w+])?$`, "must be the bare name of a package")))
	return schema.Schema{
		MarkdownDescription: "A Linux host's packages, files, preparation for Kubernetes and your own steps, in that order. Each is checked before it is changed.",
		Attributes: map[string]schema.Attribute{
			"packages": packages,
			"files": attr.OptionalObjectList("Files to write. Missing directories are made, with the file's `owner`.", map[string]schema.Attribute{
				"path":    attr.RequiredString("An absolute path. A link is followed.", attr.IsAbsolutePath),
				"content": attr.RequiredString("The whole content. It is kept in state."),
				"owner":   attr.OptionalString("`user` or `user:group`. A file keeps what is left out; a new one has that of whoever writes it, usually root.", attr.IsOwner),
				"mode":    attr.OptionalString("Such as `0600`. Without it, a file keeps its own, and a new one gets `0644`.", attr.IsMode),
				"sudo":    attr.OptionalBool("Write it as root. Defaults to `true`."),
			}),
			"kubernetes": schema.SingleNestedAttribute{
				MarkdownDescription: "Prepare the host for kubeadm: swap, modules, sysctls, containerd, and pinned kubeadm, kubelet and kubectl.",
				Optional:            true,
				Attributes:          preparationAttributes(),
			},
			"steps": attr.OptionalObjectList("Your own steps. One without a `check` is run once, and again when it changes.", map[string]schema.Attribute{
				"name": attr.OptionalString(attr.StepNameDescription), "check": attr.OptionalString(attr.StepCheckDescription), "run": attr.RequiredString(attr.StepRunDescription), "sudo": attr.OptionalBool(attr.StepSudoDescription),
				"env": schema.MapAttribute{MarkdownDescription: attr.StepEnvDescription, Optional: true, Sensitive: true, ElementType: types.StringType, Validators: attr.StepEnvValidators},
			}),

			"guard_summary": summary.Guards(),
		},
	}
}

func preparationAttributes() map[string]schema.Attribute {
	mirrors := attr.OptionalStringList("URLs to try first, in order.")
	mirrors.Validators = append(mirrors.Validators, listvalidator.ValueStringsAre(attr.Matching(`^https?://[!-~]+$`, "must be an http or https URL")))
	return map[string]schema.Attribute{
		"version": attr.RequiredString("A minor such as `\"1.34\"`, for the newest patch release at the time, or one such as `\"1.34.3\"`. A node's cannot be changed here.",
			attr.Matching(`^1\.\d\d+(\.\d+)?$`, `must be a quoted version without a v, such as "1.34" or "1.34.3"`)),
		"package_repository": attr.OptionalString("Your own repository instead of Kubernetes': the URL of the directory with `Release` or `repodata` in it, "+
			"or for apt a whole line, such as `deb [trusted=yes] http://mirror/ ./`.",
			attr.Matching(`^((https?|file)://[^\s"\\]+|deb [^\r\n]+)\s*$`, "must be a URL, or one line of an apt source")),
		"package_key": attr.OptionalString("The repository's signing key, as ASCII-armoured text. By default the host downloads `Release.key` or `repodata/repomd.xml.key` from it. "+
			"A whole apt line must name this key itself, with `signed-by=/etc/apt/keyrings/kubernetes.asc`.",
			attr.Matching(`-----BEGIN PGP PUBLIC KEY BLOCK-----`, "must be an ASCII-armoured public key")),
		"image_repository": attr.OptionalString("Where containerd gets the pause image, as in a node's `init.image_repository`.", attr.IsImageRepository),
		"registries": schema.MapNestedAttribute{
			MarkdownDescription: "How containerd reaches image registries, by their names in images, such as `docker.io` or `registry.example.com:5000`.",
			Optional:            true,
			Validators: append(attr.OptionalStringMap("").Validators,
				mapvalidator.KeysAre(attr.Matching(`^[A-Za-z0-9\[][\w.:\[\]-]*$`, "must be a registry's host, with any port, and without a scheme or a path"))),
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"mirrors":        mirrors,
				"insecure":       attr.OptionalBool("Accept any certificate of it and its mirrors, and plain HTTP. Defaults to `false`."),
				"ca_certificate": attr.OptionalString("An authority to trust for it and its mirrors.", attr.Matching(`-----BEGIN CERTIFICATE-----`, "must be PEM text")),
			}},
		},
		"containerd_config": attr.OptionalString("TOML that is merged into containerd's `config.toml` last.", attr.StringCheck(host.CheckContainerdConfig)),
	}
}
