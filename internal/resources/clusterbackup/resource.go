package clusterbackup

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// backupResource records that a backup was taken. It does not own the file, which is usually moved elsewhere, so a
// refresh does not look for the file and a destroy leaves it.
type backupResource struct{ config.Data }

var (
	_ resource.ResourceWithConfigure  = (*backupResource)(nil)
	_ resource.ResourceWithModifyPlan = (*backupResource)(nil)
)

// NewResource returns the resource.
func NewResource() resource.Resource { return &backupResource{} }

type model struct {
	arguments
	Triggers          types.Map    `tfsdk:"triggers"`
	Created           types.String `tfsdk:"created"`
	KubernetesVersion types.String `tfsdk:"kubernetes_version"`
}

func (r *backupResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_cluster_backup"
}

func (r *backupResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.Load(req.ProviderData)
}

func (r *backupResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: description + " It does so when it is created or replaced. A destroy leaves the file.",
		Attributes: map[string]schema.Attribute{
			"host":     attr.RequiredString(hostDescription + " Changing it takes no backup."),
			"path":     attr.RequiredString(pathDescription+" Changing it takes a new backup.", isFilePath),
			"triggers": attr.OptionalStringMap("Any values. Changing one takes a new backup."),
			"timeout":  attr.OptionalString(attr.TimeoutDescription, attr.IsDuration),

			"created":            attr.ComputedString("When the backup was taken, in the format of RFC 3339."),
			"kubernetes_version": attr.ComputedString("The cluster's version at that time, such as `1.34.3`."),
		},
	}
}

func (r *backupResource) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var planned, prior model
	resp.Diagnostics.Append(req.Plan.Get(ctx, &planned)...)
	checkHost(r.Hosts, planned.Host, &resp.Diagnostics)
	if req.State.Raw.IsNull() {
		return
	}
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	if !planned.Path.Equal(prior.Path) {
		resp.RequiresReplace.Append(path.Root("path"))
	}
	if !planned.Triggers.Equal(prior.Triggers) {
		resp.RequiresReplace.Append(path.Root("triggers"))
	}
	if len(resp.RequiresReplace) == 0 {
		planned.Created = prior.Created
		planned.KubernetesVersion = prior.KubernetesVersion
		resp.Diagnostics.Append(resp.Plan.Set(ctx, planned)...)
	}
}

func (r *backupResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var planned model
	resp.Diagnostics.Append(req.Plan.Get(ctx, &planned)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if saved := planned.backUp(ctx, r.Hosts, &resp.Diagnostics); saved != nil {
		planned.Created = types.StringValue(saved.Created.Format(time.RFC3339))
		planned.KubernetesVersion = types.StringValue(saved.KubernetesVersion)
		resp.Diagnostics.Append(resp.State.Set(ctx, planned)...)
	}
}

func (r *backupResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r *backupResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r *backupResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
