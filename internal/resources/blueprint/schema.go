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
)

var checksumPattern = regexp.MustCompile(`^sha256:[0-9a-fA-F]{64}$`)

func resourceSchema() schema.Schema {
	attributes := map[string]schema.Attribute{
		"namespace": attr.OptionalString("The namespace for namespaced objects whose manifests have none. "+
			"The namespace is not created unless the source declares it. Defaults to `default`.", attr.IsNamespace),
		"own_imported_fields": attr.OptionalBool("Whether the first apply after an import removes fields that the " +
			"import found but that the configuration does not declare. A generated configuration sets it to " +
			"`true`. Defaults to `false`, which leaves those fields to the field managers that set them."),
		"wait_for": attr.OptionalObjectList("Conditions or fields to wait for in addition to readiness. They apply "+
			"even with `wait = false`. Each entry sets either `condition` or `path`.",
			map[string]schema.Attribute{
				"object":    objectAttribute(),
				"condition": attr.OptionalString(attr.ConditionDescription, attr.ConditionValidators...),
				"path":      attr.OptionalString(attr.PathDescription, attr.IsPath),
				"value":     attr.OptionalString(attr.ValueDescription),
			}),
	}
	maps.Copy(attributes, inlineSourceAttributes())
	maps.Copy(attributes, fileSourceAttributes())
	maps.Copy(attributes, outputAttributes())
	return schema.Schema{
		MarkdownDescription: "Manages any number of Kubernetes objects of any kind, written as HCL or YAML, or read " +
			"from files, URLs or a kustomization. Set exactly one source: `definition`, `yaml`, `files`, " +
			"`kustomize`, `definition_wo` or `yaml_wo`. An object that is removed from the source is deleted from " +
			"the cluster.",
		Attributes: attributes,
	}
}

func objectAttribute() schema.Attribute {
	const optional = " It may be omitted if the resource has only one object."
	return attr.OptionalString(attr.ObjectDescription+optional, attr.IsObjectID)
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

func outputAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"outputs": schema.MapNestedAttribute{
			MarkdownDescription: "Fields to read from the live objects into `results`, under names that you " +
				"choose. An apply waits until each field has a value that is not empty.",
			Optional:   true,
			Validators: []validator.Map{mapvalidator.NoNullValues()},
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"object": objectAttribute(),
				"path":   attr.RequiredString(attr.PathDescription, attr.IsPath),
				"sensitive": attr.OptionalBool("Whether to put the value in `sensitive_results` instead of " +
					"`results`. Values from Secrets and write-only sources always go there. Defaults to `false`."),
			}},
		},
		"results": schema.MapAttribute{
			MarkdownDescription: "The values of `outputs`, by name. A value that is not a string is encoded as " +
				"JSON. A path with `[*]` always gives a JSON list.",
			Computed:    true,
			ElementType: types.StringType,
		},
		"sensitive_results": schema.MapAttribute{
			MarkdownDescription: "The sensitive values of `outputs`, by name. A Secret's data is decoded from base64.",
			Computed:            true,
			Sensitive:           true,
			ElementType:         types.StringType,
		},
	}
}
