package helmrelease

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/chartinput"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/outputs"
)

func resourceSchema() schema.Schema {
	attributes := releaseAttributes()
	maps.Copy(attributes, chartinput.Attributes())
	maps.Copy(attributes, valuesAttributes())
	maps.Copy(attributes, outputs.Attributes())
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
		"name": attr.RequiredString("The name of the release. Changing it replaces the resource.",
			chartinput.IsReleaseName),
		"namespace": attr.OptionalString("The namespace of the release, and of its objects that name no other. "+
			"Defaults to `default`. Changing it replaces the resource.", attr.IsNamespace),
		"create_namespace": attr.OptionalBool("Whether to create `namespace` if it does not exist. " +
			"A destroy does not delete that namespace, unless the chart declares it. Defaults to `false`."),
		"crds": attr.OptionalString("What to do with the CRDs in the chart's `crds/` folder. "+
			"`upgrade` (the default) creates and updates them before the chart's other objects. "+
			"`create` only creates missing CRDs, as the `helm` CLI does. `skip` ignores the folder. "+
			"A CRD is never deleted.",
			stringvalidator.OneOf(string(helm.UpgradeCRDs), string(helm.CreateCRDs), string(helm.SkipCRDs))),
		"atomic": attr.OptionalBool("Whether to roll back a failed upgrade, and uninstall a failed install. " +
			"Neither deletes a volume: a failed install that has volumes stays installed. Unlike in Helm, it does " +
			"not override `wait = false`. Defaults to `false`."),
		"max_history": attr.OptionalInt("The number of revisions to keep in the release's history. "+
			"The next upgrade deletes older revisions. Defaults to `0`, which keeps all of them.", 0),
		"disable_webhooks": attr.OptionalBool("Whether to skip the chart's Helm hooks, like `helm --no-hooks`. " +
			"It has no effect on admission webhooks. Defaults to `false`."),
		"description": attr.OptionalString("The text that `helm history` shows for the revision. " +
			"Changing it upgrades the release."),
		"render_subchart_notes": attr.OptionalBool("Whether `notes` includes the notes of subcharts. " +
			"Changing it upgrades the release. Defaults to `false`."),
		"if_exists": attr.OptionalString("What to do if the release or one of its objects already exists, and this "+
			"resource does not own it. `fail` (the default) stops the apply before it writes anything. "+
			"`adopt` takes it over, unless another Kubewright resource owns it.",
			stringvalidator.OneOf(string(ownership.IfExistsFail), string(ownership.IfExistsAdopt))),
	}
}

func valuesAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"set_wo": chartinput.SettingsAttribute("Like `set`, but write-only: the values are never stored in state or "+
			"in a plan. A plan therefore cannot see them change, so change `set_wo_revision` to apply new values. "+
			"They override all other values.",
			schema.StringAttribute{Required: true, Sensitive: true, WriteOnly: true}),
		"set_wo_revision": schema.Int64Attribute{
			MarkdownDescription: "Any number. Changing it upgrades the release with the current values of `set_wo`.",
			Optional:            true,
		},
		"reuse_values": attr.OptionalBool("Whether an upgrade keeps the installed revision's values and the " +
			"defaults of its chart, unless this resource overrides them, like `helm upgrade --reuse-values`. " +
			"Those values are treated as write-only. Changing it upgrades the release. Defaults to `false`."),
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
		"notes": schema.StringAttribute{
			MarkdownDescription: "The chart's rendered `NOTES.txt`, as of the last apply. It is null with `set_wo` " +
				"or `reuse_values`, because notes may repeat a value that must stay out of state.",
			Computed:  true,
			Sensitive: true,
		},
		"source_digest": schema.StringAttribute{
			MarkdownDescription: "A hash of the chart, the values and the other arguments whose change upgrades " +
				"the release. An apply fails if it differs from the planned hash. " +
				"It includes the names in `set_wo`, but not their values.",
			Computed:  true,
			Sensitive: true,
		},
	}
}
