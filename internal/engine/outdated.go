package engine

import (
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// An object is outdated if an earlier version of the provider left it different from its manifest. Upgrading the
// provider must change no object, so a plan only warns, and the repair comes with the manifest's next change.

// matchFormerManifest keeps the digest that an earlier version of the provider stored for the same source, so that
// upgrading the provider changes no object.
func (it *item) matchFormerManifest(salt string) {
	if !it.inRelease && !object.HasNulls(it.source.Object) {
		return
	}
	former := inventory.FormerManifest(it.source, it.inRelease)
	if reflect.DeepEqual(former, it.declared) {
		return
	}
	if tracked, digest := it.track(former); it.previous.Digest == drift.Hash(salt, digest) {
		it.former = former
		it.tracked = tracked
		it.digest = digest
	}
}

// unheededFields returns the paths of the lists whose recorded order is not the declared one, and of an alias that the
// server has overridden.
func (it *item) unheededFields(salt string) (paths []string) {
	tracker := drift.Tracker{Salt: salt, Ignored: it.previous.Ignored, Sensitive: it.previous.Sensitive}
	for _, change := range tracker.Compare(it.previous.Baseline, it.tracked) {
		if change.Reordered || ssa.IsAlias(it.declared, change.Path.String()) {
			paths = append(paths, change.Path.String())
		}
	}
	return paths
}

// undoneRemovalsOf returns the sticky fields that nobody owns, which an apply must once have tried to remove.
func undoneRemovalsOf(t *task) (paths []string) {
	if !t.hadMode(inventory.Owned) || t.previous.Imported || t.id.GroupKind() == object.Pod {
		return nil // Admission may have set a Pod's fields, and then nobody owns them either.
	}
	for _, field := range ssa.StickyFields(t.live) {
		isIgnored := func(path object.Path) bool { return object.IsWithin(field.Path(), path.String()) }
		if len(field.Owners(t.live)) == 0 && !slices.ContainsFunc(t.previous.Ignored, isIgnored) {
			paths = append(paths, field.Path())
		}
	}
	return paths
}

// isOutdated reports whether the object may be outdated, as far as the plan alone shows.
func (it *item) isOutdated() bool {
	return !it.changed && it.previous.MayBeOutdated() && (it.former != nil || len(it.outdatedPaths) > 0)
}

// staysOutdated reports whether the task's write, if any, leaves an outdated object as the earlier version wrote it.
func (t *task) staysOutdated() bool { return t.isOutdated() && t.live != nil && !t.created }

// confirmExact completes the record of an unchanged object that an earlier version wrote exactly as it is declared.
func (r *run) confirmExact(t *task) {
	if t.previous.MayBeOutdated() && !t.isOutdated() {
		exact := drift.Hash(r.inventory.Owner, t.exactDigest)
		r.updateRecord(t.id, func(record *inventory.Record) { record.Exact = exact })
	}
}

// CheckOutdated warns of the unchanged objects that an earlier version of the provider left different from their
// manifests. The engine may be nil.
func (e *Engine) CheckOutdated(ctx context.Context, plan *Plan) []Warning {
	var tasks []*task
	for _, it := range plan.items {
		if it.isOutdated() {
			tasks = append(tasks, copyForPreview(it))
		}
	}
	if len(tasks) == 0 || !e.CanPreview(ctx) {
		return nil
	}
	ctx, cancel := PreviewContext(ctx)
	defer cancel()
	r := e.newRun(plan.prior, plan.policy)
	if r.read(ctx, tasks) != nil {
		return nil
	}
	var dryRuns atomic.Int64
	_ = parallel.Each(filter(tasks, func(t *task) bool { return t.live != nil }), func(t *task) error {
		paths := t.outdatedPaths
		if t.former != nil {
			paths = slices.Concat(paths, r.outdatedFields(ctx, t, dryRuns.Add(1) <= maxDryRuns))
		}
		if len(paths) > 0 {
			r.warnAbout(t.id, outdatedSummary, t.id.String()+": "+firstFew(paths))
		}
		return nil
	})
	warnings := r.warnings.warnings()
	for i := range warnings {
		warnings[i].Detail += "\n\nEach object is repaired when its manifest next changes, which may restart its " +
			"pods or recreate it. To repair one now, add an annotation to it."
	}
	return warnings
}

// outdatedFields returns the paths at which the declared object differs both from the former manifest and from the live
// object. Only a dry run shows which nulls a custom object would keep, so it returns none for one without that.
func (r *run) outdatedFields(ctx context.Context, t *task, mayDryRun bool) []string {
	exact, _ := t.track(t.declared)
	paths := object.DiffPaths("", t.tracked.Object, exact.Object)
	t.former = nil
	t.action = ownership.None // The write is in the recorded mode.
	if t.hadMode(inventory.Patched) {
		t.action = ownership.Patch
	}
	if mayDryRun {
		if reply, err := r.dryRunApply(ctx, t, r.unconditionalContent(t)); err == nil {
			changed := object.DiffPaths("", withoutBookkeeping(t.live).Object, withoutBookkeeping(reply.Object).Object)
			return slices.DeleteFunc(paths, func(path string) bool { return !overlapsAny(path, changed) })
		}
	}
	if object.IsBuiltInGroup(t.id.Group) {
		return paths
	}
	return nil
}

// overlapsAny reports whether a path is above, at or below one of the others, in any item of the same lists.
func overlapsAny(path string, others []string) bool {
	path = object.InAnyItem(path)
	return slices.ContainsFunc(others, func(other string) bool {
		other = object.InAnyItem(other)
		return object.IsWithin(path, other) || object.IsWithin(other, path)
	})
}
