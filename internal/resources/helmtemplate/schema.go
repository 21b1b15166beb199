package helmtemplate

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/chartinput"
)

var isKubeVersion = attr.StringCheck(func(text string) error {
	_, err := parseKubeVersion(text)
	return err
})

func (*dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"name": attr.RequiredString("The name of the release that the templates see.", chartinput.IsReleaseName),
		"namespace": attr.OptionalString("The namespace of the release that the templates see. "+
			"Defaults to `default`.", attr.IsNamespace),
		"kube_version": attr.OptionalString("The Kubernetes version in `.Capabilities.KubeVersion`, which must meet "+
			"the chart's `kubeVersion`. By default the templates see 1.34.0, and that is not checked.", isKubeVersion),
		"api_versions": attr.OptionalStringList("Entries to add to `.Capabilities.APIVersions`, such as " +
			"`monitoring.coreos.com/v1` or `monitoring.coreos.com/v1/ServiceMonitor`."),
		"is_upgrade": attr.OptionalBool("Whether the templates see an upgrade instead of an install. " +
			"Defaults to `false`."),
		"disable_webhooks": attr.OptionalBool("Whether to leave out the chart's hooks, like `helm --no-hooks`. " +
			"It has no effect on admission webhooks. Defaults to `false`."),
		"skip_tests": attr.OptionalBool("Whether to leave out the hooks that `helm test` runs. Defaults to `false`."),

		"manifest": schema.StringAttribute{
			MarkdownDescription: "The rendered objects and hooks, as YAML documents. It does not include `crds`.",
			Computed:            true,
			Sensitive:           true,
		},
		"manifests": schema.MapAttribute{
			MarkdownDescription: "The documents of `manifest` by template, such as `templates/service.yaml` or " +
				"`charts/redis/templates/service.yaml`. Documents that a post-renderer prints without Helm's " +
				"`# Source:` comment have the key `" + unknownTemplate + "`.",
			Computed:    true,
			Sensitive:   true,
			ElementType: types.StringType,
		},
		"crds": schema.ListAttribute{
			MarkdownDescription: "The content of each file in the `crds/` folders of the chart and its enabled " +
				"subcharts.",
			Computed:    true,
			ElementType: types.StringType,
		},
		"notes": schema.StringAttribute{
			MarkdownDescription: "The chart's rendered `NOTES.txt`.",
			Computed:            true,
			Sensitive:           true,
		},
	}
	for name, attribute := range chartinput.Attributes() {
		attributes[name] = attribute
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Renders a Helm chart without installing it, like `helm template`. It needs no cluster.",
		Attributes:          attributes,
	}
}
