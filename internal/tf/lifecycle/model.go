package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/operators"
)

// SharedModel holds the attributes that every Kubernetes resource has.
type SharedModel struct {
	Cluster          types.String   `tfsdk:"cluster"`
	Wait             types.Bool     `tfsdk:"wait"`
	Timeouts         timeouts.Value `tfsdk:"timeouts"`
	IfExists         types.String   `tfsdk:"if_exists"`
	OnDestroy        types.String   `tfsdk:"on_destroy"`
	DeleteOptions    types.Object   `tfsdk:"delete_options"`
	IgnoreFields     types.List     `tfsdk:"ignore_fields"`
	AllowDataLoss    types.Bool     `tfsdk:"allow_data_loss"`
	ShowValues       types.Bool     `tfsdk:"show_values"`
	OnImmutable      types.String   `tfsdk:"on_immutable"`
	UndeclaredFields types.String   `tfsdk:"undeclared_fields"`

	ID      types.String `tfsdk:"id"`
	Objects types.Map    `tfsdk:"objects"`
	Drift   types.List   `tfsdk:"drift"`
	Changes types.Set    `tfsdk:"changes"`
}

// Shared implements Model.
func (m *SharedModel) Shared() *SharedModel { return m }

// Location implements Model.
func (m *SharedModel) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster}
}

func (m *SharedModel) keeps() bool { return m.OnDestroy.ValueString() == "keep" }

func (m *SharedModel) failsOnImmutable() bool { return m.OnImmutable.ValueString() == "fail" }

func (m *SharedModel) removesUndeclared() bool { return m.UndeclaredFields.ValueString() == "remove" }

// Declaration returns a declaration with the policy and the ignored fields, but no objects.
func (m *SharedModel) Declaration(ctx context.Context) (engine.Declaration, error) {
	policy, policyErr := m.Policy(ctx)
	ignores, ignoresErr := m.Ignores(ctx)
	return engine.Declaration{Policy: policy, Ignore: ignores}, errors.Join(policyErr, ignoresErr)
}

// Policy returns the engine policy that the shared arguments describe.
func (m *SharedModel) Policy(ctx context.Context) (engine.Policy, error) {
	var options struct {
		GracePeriodSeconds types.Int64  `tfsdk:"grace_period_seconds"`
		PropagationPolicy  types.String `tfsdk:"propagation_policy"`
	}
	diags := m.DeleteOptions.As(ctx, &options, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})
	return engine.Policy{
		IfExists:         cmp.Or(ownership.IfExists(m.IfExists.ValueString()), ownership.IfExistsFail),
		Keep:             m.keeps(),
		AllowDataLoss:    m.AllowDataLoss.ValueBool(),
		ShowValues:       m.ShowValues.ValueBool(),
		Wait:             m.Wait.IsNull() || m.Wait.ValueBool(),
		FailOnImmutable:  m.failsOnImmutable(),
		RemoveUndeclared: m.removesUndeclared(),
		DeleteOptions: deletion.Options{
			GracePeriodSeconds: options.GracePeriodSeconds.ValueInt64Pointer(),
			Propagation:        metav1.DeletionPropagation(options.PropagationPolicy.ValueString()),
		},
	}, diagnostics.AsError(diags)
}

// Ignores parses ignore_fields.
func (m *SharedModel) Ignores(ctx context.Context) ([]engine.Ignore, error) {
	var fields []struct {
		Object types.String `tfsdk:"object"`
		Path   string       `tfsdk:"path"`
	}
	if err := diagnostics.AsError(m.IgnoreFields.ElementsAs(ctx, &fields, false)); err != nil {
		return nil, err
	}
	ignores := make([]engine.Ignore, len(fields))
	for i, field := range fields {
		id, idErr := attr.OptionalID(field.Object)
		path, pathErr := object.ParsePath(field.Path)
		if err := errors.Join(idErr, pathErr); err != nil {
			return nil, diagnostics.InArgument("ignore_fields", err)
		}
		ignores[i] = engine.Ignore{Object: id, Path: path}
	}
	return ignores, nil
}

// privateState stands for the framework's private state, whose type is not exported.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

const inventoryKey = "inventory"

// inventory reads the inventory from private state. The delete of a tainted resource does not receive its private
// state, so the inventory is then rebuilt from the `objects` attribute.
func (m *SharedModel) inventory(ctx context.Context, private privateState) (inventory.Inventory, error) {
	stored, diags := private.GetKey(ctx, inventoryKey)
	if diags.HasError() {
		return inventory.Inventory{}, diagnostics.AsError(diags)
	}
	if stored != nil {
		inv, err := inventory.Decode(m.ID.ValueString(), stored)
		if err != nil {
			return inv, fmt.Errorf("reading the resource's private state: %w", err)
		}
		return inv, nil
	}
	var ids []object.ID
	for name := range m.Objects.Elements() {
		id, err := object.ParseID(name)
		if err != nil {
			return inventory.Inventory{}, err
		}
		ids = append(ids, id)
	}
	return inventory.FromNames(m.ID.ValueString(), ids, operators.Known.DataKinds), nil
}

func saveInventory(ctx context.Context, private privateState, inv inventory.Inventory) error {
	stored, err := inv.Encode()
	if err != nil {
		return err
	}
	return diagnostics.AsError(private.SetKey(ctx, inventoryKey, stored))
}
