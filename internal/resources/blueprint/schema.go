package blueprint

import (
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
	soleObject := attr.OptionalString(attr.ObjectDescription+" May be left out if there is only one.", attr.IsObjectName)
	return schema.Schema{
		MarkdownDescription: "Any number of Kubernetes objects of any kind, from HCL, YAML, files, URLs or a kustomization.",
		Attributes: map[string]schema.Attribute{
			"definition": schema.DynamicAttribute{
				MarkdownDescription: "Source: an object in Kubernetes' own spelling, or a list of them.",
				Optional:            true,
			},
			"yaml": attr.OptionalString("Source: any number of YAML documents."),
			"files": schema.ListAttribute{
				MarkdownDescription: "Source: files, folders, globs and `http(s)` URLs. A folder gives its `.yaml`, `.yml` and `.json` " +
					"files at any depth, except hidden ones.",
				Optional:    true,
				ElementType: types.StringType,
				Validators: []validator.List{
					listvalidator.SizeAtLeast(1), listvalidator.NoNullValues(), listvalidator.ValueStringsAre(attr.IsLocation),
				},
			},
			"kustomize": attr.OptionalString("Source: the folder of a kustomization. It is built without plugins or Helm.", attr.IsLocation),
			"definition_wo": schema.DynamicAttribute{
				MarkdownDescription: "Source: like `definition`, but kept out of state and plans. Needs `wo_version`.",
				Optional:            true, WriteOnly: true, Sensitive: true,
			},
			"yaml_wo": schema.StringAttribute{
				MarkdownDescription: "Source: like `yaml`, but kept out of state and plans. Needs `wo_version`.",
				Optional:            true, WriteOnly: true, Sensitive: true,
			},
			"wo_version": attr.OptionalString("Change this to have the write-only source written again.", stringvalidator.LengthAtLeast(1)),
			"checksums": schema.MapAttribute{
				MarkdownDescription: "`sha256:` and a hex digest, for any URL or file that `files` reads.",
				Optional:            true,
				ElementType:         types.StringType,
				Validators: []validator.Map{
					mapvalidator.NoNullValues(),
					mapvalidator.ValueStringsAre(stringvalidator.RegexMatches(checksumPattern, "must be sha256: and 64 hex digits")),
				},
			},
			"template_variables": schema.MapAttribute{
				MarkdownDescription: "Values for the `{{ name }}` placeholders in `yaml`, `yaml_wo` or `files`. Without it, text is left alone.",
				Optional:            true,
				ElementType:         types.StringType,
				Validators:          []validator.Map{mapvalidator.NoNullValues()},
			},
			"own_imported_fields": attr.OptionalBool("After an import, remove the fields that it read and that are no longer declared. " +
				"A generated configuration sets it. Defaults to `false`, which leaves them to whoever wrote them."),
			"namespace": attr.OptionalString("The namespace of namespaced objects that name none. It is not created. Defaults to `default`.", attr.IsNamespace),
			"wait_for": schema.ListNestedAttribute{
				MarkdownDescription: "More to wait for, even with `wait = false`. Each entry has either `condition` or `path`.",
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"object":    soleObject,
					"condition": schema.StringAttribute{MarkdownDescription: attr.ConditionDescription, Optional: true, Validators: attr.ConditionValidators},
					"path":      attr.OptionalString(attr.PathDescription, attr.IsPath),
					"value":     attr.OptionalString(attr.ValueDescription),
				}},
			},
			"outputs": schema.MapNestedAttribute{
				MarkdownDescription: "Fields to read into `results`. Each is waited for until it has a value that is not empty.",
				Optional:            true,
				Validators:          []validator.Map{mapvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"object":    soleObject,
					"path":      attr.RequiredString(attr.PathDescription, attr.IsPath),
					"sensitive": attr.OptionalBool("Put the value in `sensitive_results`, as is always done for Secrets and write-only objects."),
				}},
			},

			"results": schema.MapAttribute{
				MarkdownDescription: "The values of `outputs`. Anything but a string arrives as JSON, and a path with `[*]` always gives a list.",
				Computed:            true,
				ElementType:         types.StringType,
			},
			"sensitive_results": schema.MapAttribute{
				MarkdownDescription: "The sensitive values of `outputs`. A Secret's data arrives decoded.",
				Computed:            true, Sensitive: true,
				ElementType: types.StringType,
			},
			"source_digest": schema.StringAttribute{
				MarkdownDescription: "A digest of the objects in `files` or `kustomize`, which holds the apply to what was planned. " +
					"It is sensitive because it covers Secrets.",
				Computed: true, Sensitive: true,
			},
		},
	}
}
