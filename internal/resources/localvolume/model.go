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
	PVC          types.Object `tfsdk:"claim"`

	Phase types.String `tfsdk:"phase"`
}

type pvcModel struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Create    types.Bool   `tfsdk:"create"`
}

// Reconciler converts the arguments to a spec, and fills in their defaults.
func (m *model) Reconciler(ctx context.Context, _ *model) (*localvolume.Volume, error) {
	meta, metaErr := m.Meta()
	pvc, pvcErr := readPVC(ctx, m.PVC)
	volume := &localvolume.Volume{
		Meta:         meta,
		Host:         m.Host.ValueString(),
		Node:         m.Node.ValueString(),
		Path:         m.Path.ValueString(),
		Access:       host.Access{Owner: m.Owner.ValueString(), Mode: m.Mode.ValueString()},
		Capacity:     m.Capacity.ValueString(),
		StorageClass: m.StorageClass.ValueString(),
		PVC:          pvc,
	}
	return volume, errors.Join(metaErr, pvcErr)
}

// readPVC returns nil if the argument is null.
func readPVC(ctx context.Context, value types.Object) (*localvolume.PVC, error) {
	var m *pvcModel
	err := diagnostics.AsError(value.As(ctx, &m, basetypes.ObjectAsOptions{}))
	if m == nil {
		return nil, err
	}
	namespace := cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace)
	return &localvolume.PVC{
		PVCName: typed.PVCName{Namespace: namespace, Name: m.Name.ValueString()},
		Create:  m.Create.ValueBool(),
	}, nil
}

// PlanComputed marks the phase as unknown, because any apply may change it.
func (m *model) PlanComputed(_ *localvolume.Volume, _, _ *model) {
	m.Phase = types.StringUnknown()
}

// SetStatus sets the computed attributes.
func (m *model) SetStatus(status localvolume.Status, o attr.Observer) {
	attr.Observe(o, &m.Phase, types.StringValue(string(status)))
}

// HostName implements lifecycle.WithHost.
func (m *model) HostName() types.String { return m.Host }

// RequiresReplace lists the changes that cannot be applied in place. An unknown value counts as unchanged,
// because Terraform plans again during the apply, when the value is known.
func (m *model) RequiresReplace(ctx context.Context, prior *model, imported bool) []lifecycle.Replacement {
	const leavesData = "the volume would point at another directory while its data stays in the old directory"
	var replacements []lifecycle.Replacement
	// An import may have only guessed the node.
	if !imported && !attr.KnownOr(m.Node, prior.Node).Equal(prior.Node) {
		replacements = append(replacements, lifecycle.Replacement{Argument: "node", Reason: leavesData})
	}
	if !attr.KnownOr(m.Path, prior.Path).Equal(prior.Path) {
		replacements = append(replacements, lifecycle.Replacement{Argument: "path", Reason: leavesData})
	}
	// Reconciler reports any error in these values.
	oldPVC, _ := readPVC(ctx, prior.PVC)
	newPVC, _ := readPVC(ctx, attr.KnownOr(m.PVC, prior.PVC))
	if oldPVC != nil && (newPVC == nil || newPVC.ID() != oldPVC.ID()) {
		replacements = append(replacements, lifecycle.Replacement{Argument: "claim"})
	}
	return replacements
}
