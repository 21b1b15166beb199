package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

var (
	isAbsolutePath    = matching(`^/[^\x00\n]*[^/\x00\n]$`, "must be an absolute path, on one line and without a final slash")
	isOwner           = matching(`^[^:\s]+( [^:\s]+)*(:[^:\s]+( [^:\s]+)*)?$`, "must be user or user:group, by name or number")
	isMode            = matching(`^[0-7]{3,4}$`, `must be octal, such as "0644"`)
	isImageRepository = matching(`^[\w.:\[\]-]+(/[\w.-]+)*$`, "must be a registry with an optional path, without a scheme or a final slash")
)

func hostSetupSchema() schema.Schema {
	packages := textList("Packages to install, by name. One that is installed is not upgraded.")
	packages.Validators = append(packages.Validators, listvalidator.ValueStringsAre(matching(`^[A-Za-z0-9]([\w.+:-]*[\w+])?$`, "must be the bare name of a package")))
	return schema.Schema{
		MarkdownDescription: "A Linux host's packages, files, preparation for Kubernetes and your own steps, in that order. Each is checked before it is changed.",
		Attributes: map[string]schema.Attribute{
			"packages": packages,
			"files": objectList("Files to write. Missing directories are made, with the file's `owner`.", map[string]schema.Attribute{
				"path":    required("An absolute path. A link is followed.", isAbsolutePath),
				"content": required("The whole content. It is kept in state."),
				"owner":   optional("`user` or `user:group`. A file keeps what is left out; a new one has that of whoever writes it, usually root.", isOwner),
				"mode":    optional("Such as `0600`. Without it, a file keeps its own, and a new one gets `0644`.", isMode),
				"sudo":    flag("Write it as root. Defaults to `true`."),
			}),
			"kubernetes": schema.SingleNestedAttribute{
				MarkdownDescription: "Prepare the host for kubeadm: swap, modules, sysctls, containerd, and pinned kubeadm, kubelet and kubectl.",
				Optional:            true,
				Attributes:          preparationAttributes(),
			},
			"steps": objectList("Your own steps. One without a `check` is run once, and again when it changes.", map[string]schema.Attribute{
				"name": optional(stepNameDescription), "check": optional(stepCheckDescription), "run": required(stepRunDescription), "sudo": flag(stepSudoDescription),
				"env": schema.MapAttribute{MarkdownDescription: stepEnvDescription, Optional: true, Sensitive: true, ElementType: types.StringType, Validators: stepEnvValidators},
			}),

			"guard_summary": summary.Guards(),
		},
	}
}

func preparationAttributes() map[string]schema.Attribute {
	mirrors := textList("URLs to try first, in order.")
	mirrors.Validators = append(mirrors.Validators, listvalidator.ValueStringsAre(matching(`^https?://[!-~]+$`, "must be an http or https URL")))
	return map[string]schema.Attribute{
		"version": required("A minor such as `\"1.34\"`, for the newest patch release at the time, or one such as `\"1.34.3\"`. A node's cannot be changed here.",
			matching(`^1\.\d\d+(\.\d+)?$`, `must be a quoted version without a v, such as "1.34" or "1.34.3"`)),
		"package_repository": optional("Your own repository instead of Kubernetes': the URL of the directory with `Release` or `repodata` in it, "+
			"or for apt a whole line, such as `deb [trusted=yes] http://mirror/ ./`.",
			matching(`^((https?|file)://[^\s"\\]+|deb [^\r\n]+)\s*$`, "must be a URL, or one line of an apt source")),
		"package_key": optional("The repository's signing key, as ASCII-armoured text. By default the host downloads `Release.key` or `repodata/repomd.xml.key` from it. "+
			"A whole apt line must name this key itself, with `signed-by=/etc/apt/keyrings/kubernetes.asc`.",
			matching(`-----BEGIN PGP PUBLIC KEY BLOCK-----`, "must be an ASCII-armoured public key")),
		"image_repository": optional("Where containerd gets the pause image, as in a node's `init.image_repository`.", isImageRepository),
		"registries": schema.MapNestedAttribute{
			MarkdownDescription: "How containerd reaches image registries, by their names in images, such as `docker.io` or `registry.example.com:5000`.",
			Optional:            true,
			Validators: append(texts("").Validators,
				mapvalidator.KeysAre(matching(`^[A-Za-z0-9\[][\w.:\[\]-]*$`, "must be a registry's host, with any port, and without a scheme or a path"))),
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"mirrors":        mirrors,
				"insecure":       flag("Accept any certificate of it and its mirrors, and plain HTTP. Defaults to `false`."),
				"ca_certificate": optional("An authority to trust for it and its mirrors.", matching(`-----BEGIN CERTIFICATE-----`, "must be PEM text")),
			}},
		},
		"containerd_config": optional("TOML that is merged into containerd's `config.toml` last.", checkedBy(host.CheckContainerdConfig)),
	}
}
