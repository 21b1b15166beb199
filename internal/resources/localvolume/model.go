package localvolume

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

type model struct {
	typedresource.Model
	Host         types.String `tfsdk:"host"`
	Node         types.String `tfsdk:"node"`
	Path         types.String `tfsdk:"path"`
	Owner        types.String `tfsdk:"owner"`
	Mode         types.String `tfsdk:"mode"`
	Capacity     types.String `tfsdk:"capacity"`
	StorageClass types.String `tfsdk:"storage_class"`
	Claim        types.Object `tfsdk:"claim"`

	Phase types.String `tfsdk:"phase"`
}

type pvcModel struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Create    types.Bool   `tfsdk:"create"`
}

func (m *model) HostName() types.String { return m.Host }

func claimIn(ctx context.Context, value types.Object) (*localvolume.Claim, error) {
	var m *pvcModel
	if err := diagnostics.AsError(value.As(ctx, &m, basetypes.ObjectAsOptions{})); m == nil {
		return nil, err
	}
	claim := typed.Claim{Name: m.Name.ValueString(), Namespace: cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace)}
	return &localvolume.Claim{Claim: claim, Create: m.Create.ValueBool()}, nil
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*localvolume.Volume, error) {
	meta, metaErr := m.Meta()
	claim, claimErr := claimIn(ctx, m.Claim)
	return &localvolume.Volume{
		Meta: meta, Host: m.Host.ValueString(), Node: m.Node.ValueString(), Path: m.Path.ValueString(), Capacity: m.Capacity.ValueString(),
		Access: host.Access{Owner: m.Owner.ValueString(), Mode: m.Mode.ValueString()}, Class: m.StorageClass.ValueString(), Claim: claim,
	}, errors.Join(metaErr, claimErr)
}

// RequiresReplace leaves an unknown value to the plan that Terraform makes during the apply.
func (m *model) RequiresReplace(ctx context.Context, prior *model, imported bool) (edits []lifecycle.Replacement) {
	const elsewhere = "the volume would point at another directory, and the data stay in the old one"
	if !imported && !attr.KnownOr(m.Node, prior.Node).Equal(prior.Node) {
		edits = append(edits, lifecycle.Replacement{Argument: "node", Reason: elsewhere})
	}
	if !attr.KnownOr(m.Path, prior.Path).Equal(prior.Path) {
		edits = append(edits, lifecycle.Replacement{Argument: "path", Reason: elsewhere})
	}
	before, _ := claimIn(ctx, prior.Claim)
	after, _ := claimIn(ctx, attr.KnownOr(m.Claim, prior.Claim))
	if before != nil && (after == nil || after.Claim != before.Claim) {
		edits = append(edits, lifecycle.Replacement{Argument: "claim"})
	}
	return edits
}

func (m *model) PlanComputed(_ *localvolume.Volume, _, _ *model) {
	m.Phase = types.StringUnknown()
}

func (m *model) SetStatus(status localvolume.Status, o attr.Observer) {
	attr.Observe(o, &m.Phase, types.StringValue(string(status)))
}
