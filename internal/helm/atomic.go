package helm

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// undo takes a failed revision back, and returns what became of the release. Unlike the SDK's own,
// it deletes no data.
func (o *operation) undo(ctx context.Context) error {
	before := o.history
	if err := o.begin(ctx); err != nil {
		return err
	}
	switch good := before.sinceSuccess(); {
	case o.history.latest().number == before.latest().number:
		return nil
	case good != nil:
		if err := o.rollBack(ctx, good[0]); err != nil {
			return fmt.Errorf("the rollback to revision %d failed too: %w", good[0].number, err)
		}
		return fmt.Errorf("as atomic is set, the release was rolled back to revision %d", good[0].number)
	default:
		return o.undoInstall(ctx)
	}
}

func (o *operation) undoInstall(ctx context.Context) error {
	hasVolumes, err := o.cluster.DestroysData(ctx, o.Inventory, o.govern(o.Policy))
	o.SkipTaint = o.SkipTaint || hasVolumes
	if o.SkipTaint || !o.creating {
		return errors.New("although atomic is set, the release was not uninstalled, as it has volumes or took over what existed")
	}
	if err == nil {
		o.Policy.SpareData = false
		err = o.uninstall(ctx)
	}
	if err != nil {
		return fmt.Errorf("the uninstall failed too: %w", err)
	}
	return errors.New("as atomic is set, the release was uninstalled")
}

func (o *operation) rollBack(ctx context.Context, to entry) error {
	good, err := o.store.load(to)
	if err != nil {
		return err
	}
	// The arguments were written for the revision that failed.
	o.Ignore, o.Policy.ShowValues = engine.Optional(o.Ignore), false
	o.Policy.SpareData = true
	if err := o.spareNewData(good); err != nil {
		return err
	}
	err = o.act(ctx, imagined(imaginedMinor), func(config *action.Configuration) error {
		rollback := action.NewRollback(config)
		rollback.Version, rollback.DisableHooks, rollback.MaxHistory = to.number, o.DisableHooks, o.MaxHistory
		return rollback.Run(o.Name)
	})
	if h, _ := o.store.history(); err != nil && h.latest().is(release.StatusPendingRollback) { // as the SDK leaves it if a hook fails
		return errors.Join(err, o.store.setStatus(h.latest(), release.StatusFailed, "Rollback failed"))
	}
	return err
}

// spareNewData lets go of the objects with data that the rollback would prune. They keep Helm's
// marks, so the next upgrade that declares them resumes them.
func (o *operation) spareNewData(good *release.Release) error {
	plan, err := o.plan(good.Manifest, o.crds, o.Inventory)
	if err != nil {
		return err
	}
	var spared []object.ID
	_, _, removed := plan.Changes()
	for _, id := range removed {
		if o.Inventory.Records[id].HoldsData {
			spared = append(spared, id)
			delete(o.Inventory.Records, id)
		}
	}
	if len(spared) > 0 {
		o.Warnings = append(o.Warnings, engine.Warning{Summary: "The rollback left new objects that hold data", Detail: object.Enumerate(spared)})
	}
	return nil
}
