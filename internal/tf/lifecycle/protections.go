package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

// WithProtections is a model with its own settings that protect data from a destroy.
type WithProtections[M any] interface {
	// CopyProtections copies the planned settings that protect data, and reports whether the model changed.
	CopyProtections(ctx context.Context, planned M) (changed bool)
}

// copyProtections copies the planned settings that protect data into the model that is saved, and reports whether
// that model changed. A destroy reads its settings from state, and may follow a failed update. So a setting that
// protects data is saved even if the update fails, but a setting that endangers data is not.
func copyProtections[M Model](ctx context.Context, saved, planned M) (changed bool) {
	state := saved.Shared()
	wanted := planned.Shared()
	if wanted.keeps() && !state.keeps() {
		state.OnDestroy = wanted.OnDestroy
		changed = true
	}
	if state.AllowDataLoss.ValueBool() && !wanted.AllowDataLoss.ValueBool() {
		state.AllowDataLoss = wanted.AllowDataLoss
		changed = true
	}
	if wanted.orphans() && !state.orphans() {
		state.DeleteOptions = wanted.DeleteOptions
		changed = true
	}
	own, ok := any(saved).(WithProtections[M])
	if ok && own.CopyProtections(ctx, planned) {
		changed = true
	}
	return changed
}

func (m *SharedModel) orphans() bool {
	return types.StringValue("Orphan").Equal(m.DeleteOptions.Attributes()["propagation_policy"])
}
