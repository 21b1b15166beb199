package chartinput

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/patches"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

// IsReleaseName validates the name of a release.
var IsReleaseName = attr.StringCheck(func(text string) error {
	if chartutil.ValidateReleaseName(text) != nil {
		return errors.New("a release name must have at most 53 lower-case letters, digits, dashes and dots, " +
			"and must start and end with a letter or digit")
	}
	return nil
})

// Attributes returns the schema of Arguments, except for name and namespace.
func Attributes() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"patches": patches.Attribute("the objects and hooks that the chart renders"),
		"postrender": schema.SingleNestedAttribute{
			MarkdownDescription: "A program that changes the rendered manifest, like `helm --post-renderer`. It " +
				"reads the manifest from standard input and prints the new one. It runs before `patches`, also " +
				"during plans, and does not get the hooks.",
			Optional: true,
			Attributes: map[string]schema.Attribute{
				"binary_path": attr.RequiredString("The program's path, or its name in `PATH`. " +
					"If it is empty, no program runs."),
				"args": attr.OptionalStringList("The program's arguments. No shell interprets them."),
			},
		},
	}
	maps.Copy(attributes, chartAttributes())
	maps.Copy(attributes, valuesAttributes())
	return attributes
}

func chartAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"chart": attr.RequiredString("The chart to use. With `repository`, this is the chart's name. Without it, "+
			"this is a local folder or archive, the `http(s)://` URL of an archive, or an `oci://` address.",
			stringvalidator.LengthAtLeast(1)),
		"repository": attr.OptionalString("Where to find `chart`: the `http(s)://` URL of a chart repository, " +
			"an `oci://` address without the chart's name, or a local folder. " +
			"Names from `helm repo add` do not work."),
		"version": schema.StringAttribute{
			MarkdownDescription: "The chart's version, or a constraint such as `~1.2`. Every plan picks the newest " +
				"version that matches. Defaults to the newest version.",
			Optional:   true,
			Computed:   true,
			Validators: []validator.String{attr.StringCheck(chart.CheckVersion)},
		},
		"devel": attr.OptionalBool("Whether the newest version may be a pre-release, such as `2.0.0-rc.1`. " +
			"It has no effect if `version` is set. Defaults to `false`."),
		"dependency_update": attr.OptionalBool("Whether to download the dependencies that are missing from a local " +
			"chart's `charts/` folder. Nothing is written to that folder. Defaults to `true`."),
		"verify": attr.OptionalBool("Whether to require that a key in `keyring` has " +
			"[signed the chart](../guides/registries.md#verify-a-charts-signature). Defaults to `false`."),
		"keyring": attr.OptionalString("The path of a file of PGP public keys, for `verify`. "+
			"Defaults to `pubring.gpg` in `GNUPGHOME` or `~/.gnupg`.",
			warnWithoutVerify{}),
	}
}

// warnWithoutVerify is a validator for keyring. Whoever sets only that may believe that the chart is verified.
type warnWithoutVerify struct{}

func (warnWithoutVerify) Description(context.Context) string { return "should be set with verify" }

func (w warnWithoutVerify) MarkdownDescription(ctx context.Context) string { return w.Description(ctx) }

func (warnWithoutVerify) ValidateString(
	ctx context.Context, req validator.StringRequest, resp *validator.StringResponse,
) {
	var verify types.Bool
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("verify"), &verify)...)
	if req.ConfigValue.ValueString() != "" && verify.IsNull() {
		resp.Diagnostics.AddAttributeWarning(req.Path, "keyring has no effect without verify",
			"Set verify = true to check the chart's signature, or verify = false if it need not be checked.")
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
				"`set`, `set_list` and `set_sensitive`, in that order.",
			Optional:    true,
			ElementType: types.StringType,
		},
		"set": SettingsAttribute("Individual values, like `helm --set`. They override `values`.",
			schema.StringAttribute{Optional: true, Validators: []validator.String{warnIfNull}}),
		"set_sensitive": SettingsAttribute("Like `set`, but the values are hidden in plans and errors. They are still "+
			"stored in state. Give a password `type = \"literal\"`, so that it is not parsed.",
			schema.StringAttribute{Required: true, Sensitive: true}),
		"set_list": listSettingsAttribute(),
	}
}

// SettingsAttribute returns set, set_sensitive or set_wo, which differ only in their value attribute.
func SettingsAttribute(description string, value schema.StringAttribute) schema.Attribute {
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
