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
		return errors.New("the name of a release has up to 53 lower-case letters, digits, dashes and dots, and starts and ends with a letter or digit")
	}
	return nil
})

func resourceSchema() schema.Schema {
	attributes := map[string]schema.Attribute{
		"name":             attr.RequiredString("The release's name. Changing it replaces the resource.", isReleaseName),
		"namespace":        attr.OptionalString("The release's namespace. Defaults to `default`. Changing it replaces the resource.", attr.IsNamespace),
		"create_namespace": attr.OptionalBool("Create the namespace if it is missing. It is never deleted. Defaults to `false`."),
		"chart": attr.RequiredString("A name in `repository`; or else a folder, an archive, an `http(s)` URL or an `oci://` address.",
			stringvalidator.LengthAtLeast(1)),
		"repository": attr.OptionalString("The `http(s)://` address of a chart repository, the `oci://` address above a chart, or a folder."),
		"version": schema.StringAttribute{
			MarkdownDescription: "A version, or a constraint such as `~1.2`. Each plan takes the newest that fits. Defaults to the newest of all.",
			Optional:            true, Computed: true,
			Validators: []validator.String{attr.StringCheck(chart.CheckVersion)},
		},
		"devel":             attr.OptionalBool("Without `version`, let the newest be a pre-release. Defaults to `false`."),
		"dependency_update": attr.OptionalBool("Fetch the dependencies that a folder's `charts/` lacks, without writing to it. Defaults to `true`."),
		"crds": attr.OptionalString("What becomes of the chart's `crds/`: `upgrade` (the default) applies them before the templates; "+
			"`create` leaves alone those that exist; `skip` leaves them out. No CRD is ever deleted.",
			stringvalidator.OneOf(string(helm.UpgradeCRDs), string(helm.CreateCRDs), string(helm.SkipCRDs))),
		"atomic":           attr.OptionalBool("Roll a failed upgrade back, and uninstall after a failed install. Neither deletes a volume. Defaults to `false`."),
		"max_history":      attr.OptionalInt("How many revisions to keep. Defaults to `0`, for all.", 0),
		"disable_webhooks": attr.OptionalBool("Run none of the chart's hooks. Defaults to `false`."),
		"description":      attr.OptionalString("Shown by `helm history`."),
		"if_exists": attr.OptionalString("What to do with a release or an object that exists and is not this resource's: `fail` (the default) or `adopt` it.",
			stringvalidator.OneOf(string(ownership.IfExistsFail), string(ownership.IfExistsAdopt))),

		"status": attr.ComputedString("Helm's status of the latest revision, such as `deployed` or `failed`; `uninstalled` if the release is gone."),
		"metadata": schema.SingleNestedAttribute{
			MarkdownDescription: "The latest revision.",
			Computed:            true,
			Attributes: map[string]schema.Attribute{
				"name":        attr.ComputedString("The release's name."),
				"namespace":   attr.ComputedString("The release's namespace."),
				"revision":    schema.Int64Attribute{MarkdownDescription: "Its number. The plan shows it as unknown if there may be a new one.", Computed: true},
				"chart":       attr.ComputedString("The chart's name."),
				"version":     attr.ComputedString("The chart's version."),
				"app_version": attr.ComputedString("The chart's `appVersion`."),
			},
		},
		"source_digest": schema.StringAttribute{
			MarkdownDescription: "A digest of the chart and its values, which holds the apply to what was planned. Of `set_wo` it covers only the names.",
			Computed:            true, Sensitive: true,
		},
	}
	maps.Copy(attributes, valuesAttributes())
	return schema.Schema{MarkdownDescription: "A Helm release, with drift repair, upgraded CRDs and a plan that needs no cluster.", Attributes: attributes}
}

const settingNameDescription = "A path such as `a.b[0].c`. Within a key, put a backslash before a dot."

func valuesAttributes() map[string]schema.Attribute {
	noValue := summary.WarnIfNull(`The chart gets an empty string for it. If that is meant, write value = "".`)
	value := schema.StringAttribute{Optional: true, Validators: []validator.String{noValue}}
	return map[string]schema.Attribute{
		"values": schema.ListAttribute{
			MarkdownDescription: "YAML texts, each merged over the last. `set`, `set_list`, `set_sensitive` and `set_wo` follow, in that order.",
			Optional:            true,
			ElementType:         types.StringType,
		},
		"set":           settingsAttribute("Single values.", value),
		"set_sensitive": settingsAttribute("Like `set`, but never shown. The values are in state. Give a password `type = \"literal\"`.", schema.StringAttribute{Required: true, Sensitive: true}),
		"set_wo": settingsAttribute("Like `set`, but kept out of state and plans, so no plan sees a value change.",
			schema.StringAttribute{Required: true, Sensitive: true, WriteOnly: true}),
		"set_wo_revision": schema.Int64Attribute{MarkdownDescription: "Change this to upgrade the release with the values of `set_wo`.", Optional: true},
		"set_list": schema.ListNestedAttribute{
			MarkdownDescription: "Lists.",
			Optional:            true,
			Validators:          []validator.List{listvalidator.NoNullValues()},
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"name":  attr.RequiredString(settingNameDescription),
				"value": schema.ListAttribute{MarkdownDescription: "The items, each read as `auto`.", Required: true, ElementType: types.StringType},
			}},
		},
	}
}

func settingsAttribute(description string, value schema.StringAttribute) schema.Attribute {
	name := attr.RequiredString(settingNameDescription)
	kind := attr.OptionalString("`auto` (the default) makes numbers, booleans, `null` and `{a,b}` lists as Helm's `--set` does; "+
		"`string` makes none but the lists; `literal` takes the text as it is, backslashes too.",
		stringvalidator.OneOf("", string(chart.Auto), string(chart.String), string(chart.Literal)))
	name.WriteOnly, kind.WriteOnly, value.MarkdownDescription = value.WriteOnly, value.WriteOnly, "The value. Commas and JSON need no escapes."
	return schema.ListNestedAttribute{
		MarkdownDescription: description,
		Optional:            true, WriteOnly: value.WriteOnly,
		Validators:   []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{"name": name, "value": value, "type": kind}},
	}
}
