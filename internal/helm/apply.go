package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/planned"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// Prior is a release's state before an apply. The zero value is for a new resource.
type Prior struct {
	Inventory inventory.Inventory
	Summaries map[string]string
	// Revision is the revision number that the plan showed, or zero if the plan allows a new revision.
	Revision int
	// Latest is the latest revision as of the last apply or refresh.
	Latest Revision
	// PostRendered is true if a post-renderer or patches may have changed the installed revision.
	PostRendered bool
}

// Apply installs or upgrades the release. If the latest revision has the same inputs, it only repairs the objects.
// With Spec.Atomic, the rollback or uninstall after a failure gets its own timeout of the same length.
//
// The outcome is nil if the caller must save no state. Either nothing was written, or a create failed and
// must not be tainted, because the next run would then delete volumes or adopted objects.
func Apply(ctx context.Context, timeout time.Duration, cluster *engine.Engine, spec Spec, prior Prior) (
	*Outcome, []engine.Warning, error,
) {
	ctx, interrupt := context.WithCancelCause(kube.WithRetryPolicy(ctx, kube.LongRetry))
	defer interrupt(nil)
	spec.caches = takeCaches(cacheKey{cluster, spec.Release})
	o := newOperation(cluster, spec, prior.Inventory)
	o.Summaries = prior.Summaries
	o.interrupt = interrupt
	o.creating = o.Inventory.EnsureOwner()
	outcome, err := o.apply(ctx, timeout, prior)
	return outcome, spec.redactWarnings(o.Warnings), spec.redactSecrets(err)
}

func (o *operation) apply(ctx context.Context, timeout time.Duration, prior Prior) (*Outcome, error) {
	deployCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	decision, err := o.prepare(deployCtx, prior)
	if _, isUnplanned := errors.AsType[*planned.UnplannedError](err); isUnplanned { // The next plan must know more.
		defer o.recordForPlans(ctx, false)
		return o.finish(prior.Inventory, err)
	}
	if err != nil {
		return nil, err
	}
	if err := o.store.markClientSide(); err != nil {
		return nil, err
	}
	err = o.deploy(deployCtx, decision)
	switch {
	case errors.Is(context.Cause(ctx), errLockLost):
		err = errLockLost
	case err != nil && o.Atomic:
		undoCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		err = errors.Join(err, o.undo(undoCtx))
	}
	outcome, err := o.finish(prior.Inventory, err)
	if err == nil {
		o.recordForPlans(ctx, true)
	}
	return outcome, err
}

// deploy carries out a decision.
func (o *operation) deploy(ctx context.Context, d decision) error {
	switch d.action {
	case actionRepair:
		return o.repair(ctx, d.checked)
	case actionTakeOver:
		// The history is labelled last, so that a takeover that is killed can be repeated.
		if err := o.repair(ctx, d.checked); err != nil {
			return err
		}
		return o.store.labelLatest(o.revisionLabels(o.store.history.latest().number))
	default:
		return o.createRevision(ctx, d)
	}
}

// repair applies the latest revision's stored manifest again. It creates no revision and runs no hook.
func (o *operation) repair(ctx context.Context, checked checkedPlan) error {
	installed, err := o.store.loadLatest()
	if err != nil {
		return err
	}
	if checked.plan == nil || checked.manifest != installed.Manifest {
		checked.manifest = installed.Manifest
		if checked.plan, err = o.enginePlan(installed.Manifest, o.crds, o.Inventory); err != nil {
			return err
		}
	}
	if err := o.checkPlan(checked.plan); err != nil {
		return err
	}
	return o.applyInstalled(ctx, installed, checked)
}

// createRevision renders the chart, and has the SDK install or upgrade the release with the result.
func (o *operation) createRevision(ctx context.Context, d decision) error {
	warnings, unlockErr := o.store.unlock()
	o.Warn(warnings...)
	if err := errors.Join(unlockErr, o.createNamespace(ctx)); err != nil {
		return err
	}
	client := o.newKubeClient(ctx)
	if len(o.crds) == 0 { // Applying CRDs changes the inventory that the checked plan was built from.
		client.checked = d.checked
	} else if err := o.applyCRDs(ctx); err != nil {
		return err
	}
	// This is the dry run's revision, unless the namespace or the CRDs have changed what the chart looks up.
	revision, err := o.render(ctx, d.capabilities, o.crds, d.position)
	if err != nil {
		return err
	}

	config := client.sdkConfig()
	if d.action == actionUpgrade && !o.store.history.wasDeployed() {
		runOnUpgradeToo(revision.Hooks)
	}
	rendered := prerendered{config.Releases.Driver, revision}
	config.Releases.Driver = rendered
	emptyChart := &helmchart.Chart{Metadata: &helmchart.Metadata{Name: o.Chart.Name}}
	labels := o.revisionLabels(o.store.history.latest().number + 1)
	if d.action == actionInstall {
		install := o.newInstall(config)
		install.Labels = labels
		install.PostRenderer = rendered
		_, err := install.Run(emptyChart, o.Values)
		return client.finish(err)
	}
	upgrade := o.newUpgrade(config)
	upgrade.Labels = labels
	upgrade.PostRenderer = rendered
	_, err = upgrade.Run(o.Name, emptyChart, o.Values)
	return client.finish(err)
}

func (s Spec) newInstall(config *action.Configuration) *action.Install {
	install := action.NewInstall(config)
	install.ReleaseName = s.Name
	install.Namespace = s.Namespace
	install.Description = s.Description
	install.DisableHooks = s.DisableHooks
	install.SubNotes = s.SubchartNotes
	install.SkipCRDs = true
	install.Replace = true
	return install
}

func (s Spec) newUpgrade(config *action.Configuration) *action.Upgrade {
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace = s.Namespace
	upgrade.Description = s.Description
	upgrade.DisableHooks = s.DisableHooks
	upgrade.SubNotes = s.SubchartNotes
	upgrade.MaxHistory = s.MaxHistory
	upgrade.ResetValues = true // Spec.reusing has done any merging, so that the dry run sees the same values.
	return upgrade
}

// prerendered puts a finished render into an action that the SDK runs on an empty chart. The SDK would otherwise render
// the chart again, with other random values than those that were checked, and with no limit on its memory.
type prerendered struct {
	driver.Driver
	revision *release.Release
}

// Run implements the SDK's PostRenderer.
func (p prerendered) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	return bytes.NewBufferString(p.revision.Manifest), nil
}

// Create completes the revision as the SDK stores it. The SDK then runs the hooks from the same *release.Release.
func (p prerendered) Create(key string, revision *release.Release) error {
	revision.Chart = p.revision.Chart
	revision.Hooks = p.revision.Hooks
	revision.Info.Notes = p.revision.Info.Notes
	return p.Driver.Create(key, revision)
}

// runOnUpgradeToo makes each post-install hook a post-upgrade hook too. It is for a release whose install failed,
// because Helm would otherwise never run those hooks.
func runOnUpgradeToo(hooks []*release.Hook) {
	for _, hook := range hooks {
		runsOnInstall := slices.Contains(hook.Events, release.HookPostInstall)
		if runsOnInstall && !slices.Contains(hook.Events, release.HookPostUpgrade) {
			hook.Events = append(hook.Events, release.HookPostUpgrade)
		}
	}
}

// finish records how the apply ended, and returns the state to save.
func (o *operation) finish(prior inventory.Inventory, err error) (*Outcome, error) {
	// The history is read again because the SDK only logs a failure to record a revision.
	readErr := o.readRevision()
	err = cmp.Or(err, readErr)
	h := o.store.history
	if err == nil && !h.latest().is(release.StatusDeployed) {
		err = fmt.Errorf("the objects were applied, but revision %d of %s could not be recorded as deployed. "+
			"Apply again", h.latest().number, o.Release)
	}
	o.Inventory.Unplanned = prior.Unplanned // A step that succeeded, such as a rollback, has cleared it.
	o.Inventory.FinishApply(prior, err)
	planned.Remember(&o.Inventory, err)

	mayExist := readErr != nil || h.exists()
	if err == nil || !o.creating || (mayExist && !o.SkipTaint) {
		return &o.Outcome, err
	}
	isOurs := h.exists() && h.owner() == o.Inventory.Owner
	if isOurs { // Give up ownership, so that the next resource that declares the release may resume the create.
		err = errors.Join(err, o.store.setOwner(new(ownership.Nobody)))
	}
	if isOurs || readErr != nil {
		err = errors.Join(err, engine.NoStateError("the release "+o.String()))
	}
	return nil, err
}

func (o *operation) readRevision() (err error) {
	o.Revision = noRevision
	if err := o.store.readHistory(); err != nil {
		return err
	}
	o.Revision, o.latest, err = o.store.latestRevision()
	return err
}
