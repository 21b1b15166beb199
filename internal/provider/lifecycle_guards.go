package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// A destroy reads its settings from state, and may follow an update that failed. So a setting that
// protects data is saved even then, while one that endangers it is not.

// protective is a model with such settings of its own.
type protective[M any] interface {
	protectAs(ctx context.Context, planned M) (changed bool)
}

// protectAs gives the model that is saved the planned protections, and reports whether it lacked any.
func protectAs[M model](ctx context.Context, saved, planned M) (changed bool) {
	state, wanted := saved.shared(), planned.shared()
	if wanted.keeps() && !state.keeps() {
		state.OnDestroy, changed = wanted.OnDestroy, true
	}
	if state.AllowDataLoss.ValueBool() && !wanted.AllowDataLoss.ValueBool() {
		state.AllowDataLoss, changed = wanted.AllowDataLoss, true
	}
	if wanted.orphans() && !state.orphans() {
		state.DeleteOptions, changed = wanted.DeleteOptions, true
	}
	if own, ok := any(saved).(protective[M]); ok && own.protectAs(ctx, planned) {
		changed = true
	}
	return changed
}

func (m *sharedModel) orphans() bool {
	return types.StringValue("Orphan").Equal(m.DeleteOptions.Attributes()["propagation_policy"])
}

// protectAs keeps each disk that the planned VM keeps.
func (m *kubeVirtVMModel) protectAs(ctx context.Context, planned *kubeVirtVMModel) (changed bool) {
	yes := types.BoolValue(true)
	kept := map[attr.Value]bool{}
	for _, disk := range planned.Disks.Elements() {
		fields := disk.(types.Object).Attributes()
		kept[fields["name"]] = yes.Equal(fields["keep"])
	}
	disks := m.Disks.Elements()
	for i, element := range disks {
		disk := element.(types.Object)
		if fields := maps.Clone(disk.Attributes()); kept[fields["name"]] && !yes.Equal(fields["keep"]) {
			fields["keep"] = yes
			disks[i], changed = types.ObjectValueMust(disk.AttributeTypes(ctx), fields), true
		}
	}
	if changed {
		m.Disks = types.ListValueMust(m.Disks.ElementType(ctx), disks)
	}
	return changed
}
