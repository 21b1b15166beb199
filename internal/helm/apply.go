package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Prior is what state holds of a release. The zero value is for a new resource.
type Prior struct {
	Inventory inventory.Inventory
	Summaries map[string]string
	// Revision, unless zero, is the one that the plan promised to keep.
	Revision int
}

// Apply installs or upgrades the release, or only repairs its objects if the inputs are those of
// its latest revision. It returns no outcome if there is no state to save: either nothing was
// written, or a first apply failed with something that the delete after a taint must not find.
// With Atomic, undoing a failure gets the timeout anew.
func Apply(ctx context.Context, timeout time.Duration, cluster *engine.Engine, spec Spec, prior Prior) (*Outcome, []engine.Warning, error) {
	patient, interrupt := context.WithCancelCause(kube.WithPatience(ctx, kube.Long))
	defer interrupt(nil)
	ctx, cancel := context.WithTimeout(patient, timeout)
	defer cancel()
	o := &operation{Spec: spec, Outcome: Outcome{Summaries: prior.Summaries}, cluster: cluster}
	o.Inventory = prior.Inventory
	o.interrupt = interrupt
	o.creating = o.Inventory.EnsureOwner()
	deploy, err := o.prepare(ctx, prior)
	if err != nil {
		return nil, spec.hideSecretsIn(o.Warnings), spec.hideSecrets(err)
	}
	if err = deploy(ctx); errors.Is(context.Cause(patient), errOvertaken) {
		err = errOvertaken
	} else if err != nil && o.Atomic && patient.Err() != nil {
		err = errors.Join(err, errors.New("although atomic is set, nothing was undone, as the apply was interrupted"))
	} else if err != nil && o.Atomic {
		overtime, cancel := context.WithTimeout(patient, timeout)
		defer cancel()
		err = errors.Join(err, o.undo(overtime))
	}
	readErr := o.readLatest()
	err = o.conclude(cmp.Or(err, readErr), prior)

	outcome, mayExist := &o.Outcome, readErr != nil || o.history.exists()
	if err != nil && o.creating && (o.SkipTaint || !mayExist) {
		outcome = nil
		if readErr != nil || o.holdsRelease() {
			err = errors.Join(err, o.abandon())
		}
	}
	return outcome, spec.hideSecretsIn(o.Warnings), spec.hideSecrets(err)
}

// prepare decides what to do, and finds whatever would stop that, before anything is written.
func (o *operation) prepare(ctx context.Context, prior Prior) (deploy func(context.Context) error, err error) {
	if !o.cluster.Siblings().Reserve(object.ID{Kind: "Release", Namespace: o.Namespace, Name: o.Name}, o.Inventory.Owner) {
		return nil, fmt.Errorf("another resource in this configuration declares the release %s too", o.Release)
	}
	if o.crds, err = o.Spec.crds(); err != nil {
		return nil, err
	}
	if err := o.begin(ctx); err != nil {
		return nil, err
	}
	if err := o.claim(); err != nil {
		return nil, err
	}
	switch latest := o.history.latest(); {
	case latest.is(release.StatusDeployed) && latest.isFrom(o.Inventory.Owner, o.Digest):
		if prior.Revision != 0 {
			return o.repair, nil
		}
		if condition, err := Refresh(ctx, o.cluster, o.Release, o.Digest, o.Inventory); err != nil || condition.Changed == nil {
			return o.repair, err
		}
	case prior.Revision != 0:
		return nil, fmt.Errorf("the release %s has changed since the plan was made, so nothing was written: plan again", o.Release)
	}

	in, err := surroundingsOf(ctx, o.cluster)
	if err != nil {
		return nil, err
	}
	if err := o.include(ctx); err != nil {
		return nil, err
	}
	if o.isUpgrade, err = o.mustUpgrade(ctx); err != nil {
		return nil, err
	}
	rendered, err := o.rehearse(ctx, in)
	if err != nil {
		return nil, err
	}
	if same, err := o.isInstalledAlready(rendered); same || err != nil {
		return o.takeOver, err
	}
	return func(ctx context.Context) error { return o.revise(ctx, in) }, o.checkNamespace(ctx)
}

// rehearse renders the chart and checks its objects, so that a fault in either leaves the release
// as it was and runs no hook.
func (o *operation) rehearse(ctx context.Context, in surroundings) (*release.Release, error) {
	rendered, err := o.render(in, o.crds, o.isUpgrade)
	if err != nil && len(o.crds) > 0 && strings.Contains(err.Error(), "error calling lookup") {
		in.lookup = nil // It may look for a kind that only its own CRDs will bring.
		rendered, err = o.render(in, o.crds, o.isUpgrade)
	}
	if err != nil {
		return nil, err
	}
	plan, err := o.plan(rendered.Manifest, o.crds, o.Inventory)
	if err != nil {
		return nil, err
	}
	return rendered, o.cluster.Check(ctx, plan)
}

// repair applies the latest revision's own manifest again. It makes no revision and runs no hook.
func (o *operation) repair(ctx context.Context) error {
	installed, err := o.store.load(o.history.latest())
	if err != nil {
		return err
	}
	return o.write(ctx, installed.Manifest)
}

// revise makes a new revision. The CRDs go first, as hooks and lookups may need them.
func (o *operation) revise(ctx context.Context, in surroundings) error {
	opened, openErr := o.Chart.Open()
	warnings, unlockErr := o.store.unlock(o.history)
	o.Warn(warnings...)
	if err := errors.Join(openErr, unlockErr, o.createNamespace(ctx)); err != nil {
		return err
	}
	if len(o.crds) > 0 {
		if err := o.writeCRDs(ctx); err != nil {
			return err
		}
	}
	marks := o.marks(o.history.latest().number + 1)
	return o.act(ctx, in, func(config *action.Configuration) (err error) {
		if !o.isUpgrade {
			install := o.installer(config)
			install.Labels = marks
			_, err = install.Run(opened, o.Values)
			return err
		}
		if !o.history.wasDeployed() {
			config.Releases.Driver = finishingInstall{config.Releases.Driver}
		}
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.Description, upgrade.Labels = o.Namespace, o.Description, marks
		upgrade.ResetValues, upgrade.DisableHooks, upgrade.MaxHistory = true, o.DisableHooks, o.MaxHistory
		_, err = upgrade.Run(o.Name, opened, o.Values)
		return err
	})
}

// readLatest reads what the history says now: the SDK only logs a failure to record a revision.
func (o *operation) readLatest() error {
	o.Outcome.Revision = noRevision
	h, err := o.store.history()
	if err != nil {
		return err
	}
	if o.history = h; len(h) == 0 {
		return nil
	}
	latest, err := o.store.load(h.latest())
	if err == nil {
		o.Outcome.Revision = revisionOf(latest)
	}
	return err
}

// conclude notes in the inventory whether the apply has finished, and returns why not.
func (o *operation) conclude(err error, prior Prior) error {
	if latest := o.history.latest(); err == nil && !latest.is(release.StatusDeployed) {
		err = fmt.Errorf("the objects are in place, but revision %d of %s could not be recorded as deployed: apply again", latest.number, o.Release)
	}
	o.Inventory.FinishApply(prior.Inventory, err)
	return err
}

func (o *operation) holdsRelease() bool {
	return o.history.exists() && o.history.owner() == o.Inventory.Owner
}

// abandon leaves the release for the next resource that declares it.
func (o *operation) abandon() (err error) {
	if o.holdsRelease() {
		err = o.store.disown(o.history, new(ownership.Nobody))
	}
	return errors.Join(err, engine.NoStateError("the release "+o.String()))
}
