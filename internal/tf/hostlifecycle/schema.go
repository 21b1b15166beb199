package hostlifecycle

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Schema adds the attributes of SharedModel. A resource's own schema may override them.
func (r *hostResource[M]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const duration = " may take, as a duration such as `90s` or `1h`."
	resp.Schema = r.schema
	resp.Schema.Attributes = map[string]schema.Attribute{
		"host": attr.RequiredString(attr.HostDescription + " Changing it replaces the resource."),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create:            true,
			Read:              true,
			Update:            true,
			Delete:            true,
			CreateDescription: "How long a create" + duration + " Defaults to `30m`.",
			ReadDescription:   "How long a refresh" + duration + " Defaults to `2m`.",
			UpdateDescription: "How long an update" + duration + " Defaults to `30m`.",
			DeleteDescription: "How long a destroy" + duration + " Defaults to `30m`.",
		}),
		"id": attr.ComputedString("A random ID, which is recorded on the host to identify this resource as an owner."),
		"drift": schema.ListAttribute{
			MarkdownDescription: "The differences between the host and this resource that the last refresh found, " +
				"one per line. It is always planned as empty, so any drift causes an update that corrects it.",
			Computed:    true,
			ElementType: types.StringType,
		},
	}
	maps.Copy(resp.Schema.Attributes, r.schema.Attributes)
}
