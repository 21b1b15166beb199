package blueprint

import (
	"maps"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/outputs"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/patches"
)

var checksumPattern = regexp.MustCompile(`^sha256:[0-9a-fA-F]{64}$`)

func resourceSchema() schema.Schema {
	attributes := map[string]schema.Attribute{
		"namespace": attr.OptionalString("The namespace for namespaced objects whose manifests have none. "+
			"The namespace is not created unless the source declares it. Defaults to `default`.", attr.IsNamespace),
		"own_imported_fields": attr.OptionalBool("Whether the first apply after an import removes fields that the " +
			"import found but that the configuration does not declare. A generated configuration sets it to " +
			"`true`. Defaults to `false`, which leaves those fields to the field managers that set them."),
		"patches": patches.Attribute("the objects of the source"),
	}
	maps.Copy(attributes, inlineSourceAttributes())
	maps.Copy(attributes, fileSourceAttributes())
	maps.Copy(attributes, outputs.Attributes())
	return schema.Schema{
		MarkdownDescription: "Manages any number of Kubernetes objects of any kind, written as HCL or YAML, or read " +
			"from files, URLs or a kustomization. Set exactly one source: `definition`, `yaml`, `files`, " +
			"`kustomize`, `definition_wo` or `yaml_wo`. An object that is removed from the source is deleted from " +
			"the cluster.",
		Attributes: attributes,
	}
}

func inlineSourceAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"definition": schema.DynamicAttribute{
			MarkdownDescription: "One object or a list of objects, written in HCL with the same field names as in " +
				"a YAML manifest, such as `apiVersion`.",
			Optional: true,
		},
		"yaml": attr.OptionalString("The objects as YAML text. Separate documents with `---`."),
		"definition_wo": schema.DynamicAttribute{
			MarkdownDescription: "Like `definition`, but write-only: it is never stored in state or in a plan, and " +
				"it accepts ephemeral values. Requires `wo_version`.",
			Optional:  true,
			WriteOnly: true,
			Sensitive: true,
		},
		"yaml_wo": schema.StringAttribute{
			MarkdownDescription: "Like `yaml`, but write-only: it is never stored in state or in a plan, and " +
				"it accepts ephemeral values. Requires `wo_version`.",
			Optional:  true,
			WriteOnly: true,
			Sensitive: true,
		},
		"wo_version": attr.OptionalString("Any text that identifies the current value of `definition_wo` or "+
			"`yaml_wo`. Terraform cannot detect a change in a write-only value, so change this to apply a new value.",
			stringvalidator.LengthAtLeast(1)),
		"template_variables": attr.OptionalStringMap("Values for `{{ name }}` placeholders in `yaml`, `yaml_wo` or " +
			"`files`. If it is not set, placeholders are left as they are."),
	}
}

func fileSourceAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"files": schema.ListAttribute{
			MarkdownDescription: "The manifests to read: files, directories, glob patterns, and `http` or `https` " +
				"URLs. A directory is searched recursively for `.yaml`, `.yml` and `.json` files that are not hidden.",
			Optional:    true,
			ElementType: types.StringType,
			Validators: []validator.List{
				listvalidator.SizeAtLeast(1),
				listvalidator.NoNullValues(),
				listvalidator.ValueStringsAre(attr.IsPathOrURL),
			},
		},
		"kustomize": attr.OptionalString("The directory of a kustomization to build. Kustomize plugins and Helm "+
			"charts are not supported in it.", attr.IsPathOrURL),
		"checksums": attr.OptionalStringMap("The expected checksums of URLs or files that `files` reads. Each key "+
			"is a URL or path, and each value is `sha256:` followed by the hex digest. A mismatch is an error.",
			mapvalidator.ValueStringsAre(
				stringvalidator.RegexMatches(checksumPattern, "must be sha256: and 64 hex digits"))),
		"source_digest": schema.StringAttribute{
			MarkdownDescription: "A digest of the objects in `files` or `kustomize`. An apply fails if they have " +
				"changed since the plan. It is sensitive because it covers the data of Secrets.",
			Computed:  true,
			Sensitive: true,
		},
	}
}
