package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// undo rolls back a failed upgrade, or uninstalls a failed install. Unlike Helm's --atomic, it never deletes
// data. Its error tells the user what happened to the release, and is nil only if there was nothing to undo.
func (o *operation) undo(ctx context.Context) error {
	if ctx.Err() != nil {
		return errors.New("although atomic is set, nothing was undone, because the apply was interrupted")
	}
	before := o.store.history
	if err := o.waitForLock(ctx); err != nil {
		return err
	}
	if o.store.history.latest().number == before.latest().number {
		return nil
	}
	sinceDeployed := before.sinceLastDeployed()
	if sinceDeployed == nil {
		return o.undoInstall(ctx)
	}
	target := sinceDeployed[0].number
	if err := o.rollBack(ctx, target); err != nil {
		return fmt.Errorf("the rollback to revision %d failed too: %w", target, err)
	}
	// The objects that the failed upgrade had yet to prune are declared again.
	isAboutUnpruned := func(w engine.Warning) bool { return w.Summary == engine.UnprunedSummary }
	o.Warnings = slices.DeleteFunc(o.Warnings, isAboutUnpruned)
	return fmt.Errorf("because atomic is set, the release was rolled back to revision %d", target)
}

func (o *operation) undoInstall(ctx context.Context) error {
	destroysData, err := o.cluster.DestroysData(ctx, o.Inventory, o.withCoManager(o.Policy))
	o.SkipTaint = o.SkipTaint || destroysData
	if o.SkipTaint || !o.creating {
		return errors.New("although atomic is set, the release was not uninstalled, " +
			"because it has volumes or objects that existed before this apply")
	}
	if err == nil {
		o.Policy.SpareData = false // resume may have set SpareData for a prune, but this is a destroy.
		err = o.uninstall(ctx)
	}
	if err != nil {
		return fmt.Errorf("the uninstall failed too: %w", err)
	}
	return errors.New("because atomic is set, the release was uninstalled")
}

func (o *operation) rollBack(ctx context.Context, revision int) error {
	// The resource's arguments describe the failed revision. The earlier revision may lack the objects that
	// ignore_fields names, and may hold values that must not be shown.
	o.Ignore = engine.Optional(o.Ignore)
	o.Policy.ShowValues = false
	o.Policy.Approved = nil
	o.Policy.FailOnImmutable = false
	o.rollingBack = true
	// With SpareData alone, the failed revision's volumes would be left for any resource to take. Listing them in
	// neverPrune keeps this resource's owner label on them until the next upgrade.
	o.Policy.SpareData = true
	withData := o.Inventory.HoldingData(o.Inventory.IDs())
	o.neverPrune = append(o.neverPrune, withData...)

	client := o.newKubeClient(ctx)
	rollback := action.NewRollback(client.sdkConfig())
	rollback.Version = revision
	rollback.DisableHooks = o.DisableHooks
	rollback.MaxHistory = o.MaxHistory
	err := client.finish(rollback.Run(o.Name))
	o.warnOfLeftData(withData)

	// The SDK leaves the revision pending if a hook fails, which would lock the release.
	if err != nil && o.store.readHistory() == nil && o.store.history.latest().is(release.StatusPendingRollback) {
		return errors.Join(err, o.store.setLatestStatus(release.StatusFailed, "Rollback failed"))
	}
	return err
}

// warnOfLeftData names the objects that the rollback has dropped from the inventory instead of pruning them.
func (o *operation) warnOfLeftData(withData []object.ID) {
	left := slices.DeleteFunc(withData, func(id object.ID) bool {
		_, isRecorded := o.Inventory.Records[id]
		return isRecorded
	})
	if len(left) > 0 {
		o.Warn(engine.Warning{
			Summary: "The rollback left new objects that hold data",
			Detail:  object.JoinIDs(left) + ". The next upgrade that declares them uses them again.",
		})
	}
}
