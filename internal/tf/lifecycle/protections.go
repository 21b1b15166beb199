package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

// A destroy reads its settings from state, and may follow an update that failed. So a setting that
// protects data is saved even then, while one that endangers it is not.

// WithProtections is a model with its own settings that protect data from a destroy.
type WithProtections[M any] interface {
	CopyProtections(ctx context.Context, planned M) (changed bool)
}

// copyProtections gives the model that is saved the planned protections, and reports whether it lacked any.
func copyProtections[M Model](ctx context.Context, saved, planned M) (changed bool) {
	state, wanted := saved.Shared(), planned.Shared()
	if wanted.keeps() && !state.keeps() {
		state.OnDestroy, changed = wanted.OnDestroy, true
	}
	if state.AllowDataLoss.ValueBool() && !wanted.AllowDataLoss.ValueBool() {
		state.AllowDataLoss, changed = wanted.AllowDataLoss, true
	}
	if wanted.orphans() && !state.orphans() {
		state.DeleteOptions, changed = wanted.DeleteOptions, true
	}
	if own, ok := any(saved).(WithProtections[M]); ok && own.CopyProtections(ctx, planned) {
		changed = true
	}
	return changed
}

func (m *SharedModel) orphans() bool {
	return types.StringValue("Orphan").Equal(m.DeleteOptions.Attributes()["propagation_policy"])
}
