package helmrelease

import (
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

var isReleaseName = attr.StringCheck(func(text string) error {
	if chartutil.ValidateReleaseName(text) != nil {
		return errors.New("a release name must have at most 53 lower-case letters, digits, dashes and dots, " +
			"and must start and end with a letter or digit")
	}
	return nil
})

func resourceSchema() schema.Schema {
	attributes := releaseAttributes()
	maps.Copy(attributes, chartAttributes())
	maps.Copy(attributes, valuesAttributes())
	maps.Copy(attributes, computedAttributes())
	return schema.Schema{
		MarkdownDescription: "Installs a Helm chart as a release that the `helm` CLI can also work on. " +
			"A change to the chart or its values upgrades the release. If someone edits or deletes one of its " +
			"objects, the next apply repairs the object without creating a revision. The chart's CRDs are " +
			"upgraded with it, and a plan works before the cluster exists.",
		Attributes: attributes,
	}
}

func releaseAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name": attr.RequiredString("The name of the release. Changing it replaces the resource.", isReleaseName),
		"namespace": attr.OptionalString("The namespace of the release, and of its objects that name no other. "+
			"Defaults to `default`. Changing it replaces the resource.", attr.IsNamespace),
		"create_namespace": attr.OptionalBool("Whether to create `namespace` if it does not exist. " +
			"A destroy never deletes that namespace. Defaults to `false`."),
		"crds": attr.OptionalString("What to do with the CRDs in the chart's `crds/` folder. "+
			"`upgrade` (the default) creates and updates them before the chart's other objects. "+
			"`create` only creates missing CRDs, as the `helm` CLI does. `skip` ignores the folder. "+
			"A CRD is never deleted.",
			stringvalidator.OneOf(string(helm.UpgradeCRDs), string(helm.CreateCRDs), string(helm.SkipCRDs))),
		"atomic": attr.OptionalBool("Whether to roll back a failed upgrade, and uninstall a failed install. " +
			"Neither deletes a volume: a failed install that has volumes stays installed. Defaults to `false`."),
		"max_history": attr.OptionalInt("The number of revisions to keep in the release's history. "+
			"The next upgrade deletes older revisions. Defaults to `0`, which keeps all of them.", 0),
		"disable_webhooks": attr.OptionalBool("Whether to skip the chart's Helm hooks, like `helm --no-hooks`. " +
			"It has no effect on admission webhooks. Defaults to `false`."),
		"description": attr.OptionalString("The text that `helm history` shows for the revision. " +
			"Changing it upgrades the release."),
		"if_exists": attr.OptionalString("What to do if the release or one of its objects already exists, and this "+
			"resource does not own it. `fail` (the default) stops the apply before it writes anything. "+
			"`adopt` takes it over, unless another Kubewright resource owns it.",
			stringvalidator.OneOf(string(ownership.IfExistsFail), string(ownership.IfExistsAdopt))),
	}
}

func chartAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"chart": attr.RequiredString("The chart to install. With `repository`, this is the chart's name. Without it, "+
			"this is a local folder or archive, the `http(s)://` URL of an archive, or an `oci://` address. "+
			"A change to any of the chart's files upgrades the release.",
			stringvalidator.LengthAtLeast(1)),
		"repository": attr.OptionalString("Where to find `chart`: the `http(s)://` URL of a chart repository, " +
			"an `oci://` address without the chart's name, or a local folder. " +
			"Names from `helm repo add` do not work."),
		"version": schema.StringAttribute{
			MarkdownDescription: "The chart's version, or a constraint such as `~1.2`. Every plan picks the newest " +
				"version that matches, so a newly published version upgrades the release. " +
				"Defaults to the newest version.",
			Optional:   true,
			Computed:   true,
			Validators: []validator.String{attr.StringCheck(chart.CheckVersion)},
		},
		"devel": attr.OptionalBool("Whether the newest version may be a pre-release, such as `2.0.0-rc.1`. " +
			"It has no effect if `version` is set. Defaults to `false`."),
		"dependency_update": attr.OptionalBool("Whether to download the dependencies that are missing from a local " +
			"chart's `charts/` folder. Nothing is written to that folder. Defaults to `true`."),
	}
}

func computedAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"status": attr.ComputedString("Helm's status of the latest revision, such as `deployed` or `failed`. " +
			"It is `uninstalled` if the release no longer exists."),
		"metadata": schema.SingleNestedAttribute{
			MarkdownDescription: "Details of the release's latest revision.",
			Computed:            true,
			Attributes: map[string]schema.Attribute{
				"name":      attr.ComputedString("The name of the release."),
				"namespace": attr.ComputedString("The namespace of the release."),
				"revision": schema.Int64Attribute{
					MarkdownDescription: "The revision's number. It is unknown in a plan that may create a revision.",
					Computed:            true,
				},
				"chart":       attr.ComputedString("The name of the chart."),
				"version":     attr.ComputedString("The version of the chart."),
				"app_version": attr.ComputedString("The `appVersion` in the chart's `Chart.yaml`."),
			},
		},
		"source_digest": schema.StringAttribute{
			MarkdownDescription: "A hash of the chart, the values and `description`. A change in it upgrades the " +
				"release, and an apply fails if it differs from the planned hash. " +
				"It includes the names in `set_wo`, but not their values.",
			Computed:  true,
			Sensitive: true,
		},
	}
}

const settingNameDescription = "The path of the value, such as `a.b[0].c`. " +
	"Put a backslash before a dot that is part of a key."

func valuesAttributes() map[string]schema.Attribute {
	warnIfNull := summary.WarnIfNull(`The chart gets an empty string for it. If that is intended, write value = "".`)
	return map[string]schema.Attribute{
		"values": schema.ListAttribute{
			MarkdownDescription: "The chart's values as YAML documents, like `helm --values`. Use `file()` or " +
				"`yamlencode()` to produce them. Later documents override earlier ones, and are overridden by " +
				"`set`, `set_list`, `set_sensitive` and `set_wo`, in that order. " +
				"A change to the merged values upgrades the release.",
			Optional:    true,
			ElementType: types.StringType,
		},
		"set": settingsAttribute("Individual values, like `helm --set`. They override `values`.",
			schema.StringAttribute{Optional: true, Validators: []validator.String{warnIfNull}}),
		"set_sensitive": settingsAttribute("Like `set`, but the values are hidden in plans and errors. They are still "+
			"stored in state. Give a password `type = \"literal\"`, so that it is not parsed.",
			schema.StringAttribute{Required: true, Sensitive: true}),
		"set_wo": settingsAttribute("Like `set`, but write-only: the values are never stored in state or in a plan. "+
			"A plan therefore cannot see them change, so change `set_wo_revision` to apply new values.",
			schema.StringAttribute{Required: true, Sensitive: true, WriteOnly: true}),
		"set_wo_revision": schema.Int64Attribute{
			MarkdownDescription: "Any number. Changing it upgrades the release with the current values of `set_wo`.",
			Optional:            true,
		},
		"set_list": listSettingsAttribute(),
	}
}

// settingsAttribute returns set, set_sensitive or set_wo, which differ only in their value attribute.
func settingsAttribute(description string, value schema.StringAttribute) schema.Attribute {
	name := attr.RequiredString(settingNameDescription)
	name.WriteOnly = value.WriteOnly
	valueType := attr.OptionalString("How to parse `value`. `auto` (the default) recognizes numbers, booleans, `null` "+
		"and lists such as `{a,b}`, as `helm --set` does. `string` recognizes only lists. "+
		"`literal` uses the text exactly as it is, including backslashes.",
		stringvalidator.OneOf("", string(chart.Auto), string(chart.String), string(chart.Literal)))
	valueType.WriteOnly = value.WriteOnly
	value.MarkdownDescription = "The value. Unlike with `helm --set`, commas and JSON need no escaping."
	return schema.ListNestedAttribute{
		MarkdownDescription: description,
		Optional:            true,
		WriteOnly:           value.WriteOnly,
		Validators:          []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{
			Attributes: map[string]schema.Attribute{"name": name, "value": value, "type": valueType},
		},
	}
}

func listSettingsAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "Individual values that are lists. They override `values` and `set`.",
		Optional:            true,
		Validators:          []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"name": attr.RequiredString(settingNameDescription),
			"value": schema.ListAttribute{
				MarkdownDescription: "The list's items. Each is parsed like a value in `set` with `type = \"auto\"`.",
				Required:            true,
				ElementType:         types.StringType,
			},
		}},
	}
}
