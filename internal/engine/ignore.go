package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// An ignored field is neither drift nor written. It is listed in ignore_fields, or a caller has accepted its drift, as
// a Helm release does for the edits of its hooks.

func (p *Plan) addIgnores(ignores []Ignore) error {
	for _, ignore := range ignores {
		items, err := p.itemsFor(ignore)
		if err != nil && !ignore.optional {
			return &ArgumentError{Argument: "ignore_fields", Err: err}
		}
		for _, it := range items {
			it.ignored = append(it.ignored, ignore.Path.ForKind(it.id.GroupKind()))
		}
	}
	return nil
}

func (p *Plan) itemsFor(ignore Ignore) ([]*item, error) {
	if ignore.Object == nil {
		return p.items, nil
	}
	id, err := p.Pick(ignore.Object)
	if err != nil {
		return nil, err
	}
	return []*item{p.byID[id]}, nil
}

// pathsFor returns the ignored paths of an object that is in no plan.
func pathsFor(id object.ID, ignores []Ignore) (paths []object.Path) {
	for _, ignore := range ignores {
		if _, err := Pick(ignore.Object, []object.ID{id}); err == nil {
			paths = append(paths, ignore.Path.ForKind(id.GroupKind()))
		}
	}
	return paths
}

// CheckIgnores warns of each path that matches no declared or live field, because a misspelt path protects
// nothing. The engine may be nil.
func (e *Engine) CheckIgnores(ctx context.Context, plan *Plan, ignores []Ignore) (warnings []Warning) {
	ctx, cancel := PreviewContext(ctx)
	defer cancel()
	for _, ignore := range ignores {
		items, _ := plan.itemsFor(ignore) // NewPlan has reported an object that is not declared.
		var tasks []*task
		for _, it := range items {
			tasks = append(tasks, copyForPreview(it))
		}
		matches := func(t *task) bool { return hasField(t.declared, ignore.Path) || hasField(t.live, ignore.Path) }
		mayComeLater := slices.Contains([]string{".metadata.annotations", ".metadata.labels"}, ignore.Path.String())
		if len(tasks) == 0 || mayComeLater || slices.ContainsFunc(tasks, matches) || !e.CanPreview(ctx) {
			continue
		}
		if e.newRun(plan.prior, Policy{}).read(ctx, tasks) != nil || slices.ContainsFunc(tasks, matches) {
			continue
		}
		warnings = append(warnings, Warning{
			Summary: fmt.Sprintf("The path %s in ignore_fields matches nothing", ignore.Path),
			Detail: fmt.Sprintf("There is no such field, declared or live, in %s. Check its spelling: "+
				"the apply resets each declared field that is not ignored.", object.JoinIDs(idsOf(tasks))),
		})
	}
	return warnings
}

func (r *run) keepIgnoredFields(t *task, content *unstructured.Unstructured) {
	if len(t.ignored) == 0 {
		return
	}
	owned := r.ownedFields(t)
	for _, path := range t.ignored {
		path.CopyLive(t.live.Object, owned, content.Object)
	}
}

// AcceptDrift returns an inventory in which the drifted fields are ignored, and the objects that have such fields. To
// finish, apply those objects with Plan.KeepAcceptedDrift. An added field needs no apply, and stays accepted for good.
func AcceptDrift(inv inventory.Inventory, findings []drift.Finding) (_ inventory.Inventory, ids []object.ID) {
	inv = inv.Clone()
	for _, finding := range findings {
		if finding.Field == nil {
			continue
		}
		path, ok := acceptedPath(*finding.Field)
		if !ok {
			continue
		}
		record := inv.Records[finding.Object]
		if finding.Field.Added {
			record.HookFields = append(slices.Clone(record.HookFields), path)
			inv.Records[finding.Object] = record
			continue
		}
		record.Ignored = append(slices.Clone(record.Ignored), path)
		inv.Records[finding.Object] = record
		ids = append(ids, finding.Object)
	}
	return inv, ids
}

// acceptedPath returns the path to ignore for a change, if there is one. For an item that is gone, that is the whole
// list, because the path may not name the item.
func acceptedPath(change diff.Change) (_ object.Path, ok bool) {
	steps := change.Path
	if i := slices.Index(steps, diff.Step(diff.UnknownItem{})); i >= 0 {
		steps = steps[:i]
	} else if _, isField := steps[len(steps)-1].(diff.Field); change.Removed && !isField {
		steps = steps[:len(steps)-1]
	}
	path, err := object.ParsePath(steps.String())
	return path, err == nil && path.CheckEditable() == nil
}

// KeepAcceptedDrift makes the plan leave the fields that AcceptDrift has added, in the objects whose manifests have not
// changed. Any other plan takes those fields back.
func (p *Plan) KeepAcceptedDrift() {
	for _, it := range p.items {
		if !it.changed {
			it.ignored = slices.Concat(it.ignored, it.acceptedFields())
		}
	}
}

// acceptedFields returns the paths that the object's record ignores, but the plan does not.
func (it *item) acceptedFields() []object.Path { return it.notIgnored(it.previous.Ignored) }

// declaredIgnores returns the paths in ignore_fields that hide a part of the manifest.
func (it *item) declaredIgnores() (paths []object.Path) {
	for _, path := range it.ignored {
		if hasField(it.declared, path) && !hasField(it.tracked, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// noLongerIgnored returns the declared fields that an object from Repairs takes back.
func (it *item) noLongerIgnored() []object.Path {
	if it.recorded == nil {
		return nil
	}
	return it.notIgnored(it.previous.DeclaredIgnores)
}

func (it *item) notIgnored(paths []object.Path) []object.Path {
	return slices.DeleteFunc(slices.Clone(paths), func(recorded object.Path) bool {
		isSame := func(path object.Path) bool { return path.String() == recorded.String() }
		return slices.ContainsFunc(it.ignored, isSame)
	})
}

// KeepEdits makes the plan leave the declared fields that were edited in a span of time, in the objects that the
// resource has not applied yet. From then on they count as accepted drift.
func (e *Engine) KeepEdits(ctx context.Context, plan *Plan, from, until time.Time) error {
	r := e.runFor(plan)
	unapplied := filter(r.tasks, func(t *task) bool { return t.hadMode(inventory.Owned) && t.previous.Digest == "" })
	if err := r.read(ctx, unapplied); err != nil {
		return err
	}
	return r.each(filter(unapplied, r.owns), func(t *task) error {
		editors := slices.DeleteFunc(managedfields.WritersBetween(t.live, from, until), r.isCoManager)
		if len(editors) == 0 {
			return nil
		}
		t.action = ownership.Update
		reply, err := r.apply(ctx, t, r.unconditionalContent(t), dryRunAsOwner)
		if kube.IsRejection(err) { // The apply reports it, or gets past it.
			return nil
		}
		if err != nil {
			return err
		}
		tracker := r.tracker(inventory.Record{Ignored: t.ignored})
		for _, change := range tracker.Compare(tracker.Record(reply.Object), t.live) {
			path, ok := acceptedPath(change)
			if ok && sets.New(change.Managers...).HasAny(editors...) {
				t.ignored = append(t.ignored, path)
			}
		}
		return nil
	})
}
