package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// item is one object in a plan. For an object that is only recorded, declared is nil.
type item struct {
	id     object.ID
	origin string
	// namespace is where the object goes if its kind is namespaced.
	namespace string
	// scopeUnknown is true if id assumes that the kind is namespaced, and only discovery can confirm that.
	scopeUnknown bool

	role      Role
	wave      int
	sensitive bool
	holdsData bool
	skipTaint bool
	// writeOnlyVersion is nil unless the content is write-only.
	writeOnlyVersion *string
	visibility       fieldtree.Visibility
	// isMasked is true if the caller has set the visibility.
	isMasked         bool
	forcesRecreation func(diff.Change) bool

	// source is the normalized manifest. In declared, its nulls are resolved.
	source, declared *unstructured.Unstructured
	// alternative is Object.Alternative, in the same form as declared.
	alternative *unstructured.Unstructured
	mayBeAbsent bool
	// recorded is Object.recorded.
	recorded *fieldtree.Node
	// former is the manifest that the record's digest is of, if that is an inventory.FormerManifest that differs from
	// declared. The object then counts as unchanged.
	former *unstructured.Unstructured
	// outdatedPaths are the fields that the record alone shows an earlier version to have left wrong.
	outdatedPaths []string
	// isWellFormed caches a passed checkWellFormed, so that Apply does not repeat it after Check.
	isWellFormed bool
	// inRelease is true for an object of a Helm release.
	inRelease bool
	// tracked is the declared object without its ignored fields.
	tracked      *unstructured.Unstructured
	ignored      []object.Path
	expectations []readiness.Rule
	// digest differs from exactDigest only if it is that of former.
	digest, exactDigest string

	// previous is the object's record from the last run, or nil. It is stored under previousID.
	previous   *inventory.Record
	previousID object.ID
	changed    bool
}

func (it *item) isShared() bool { return it.role == Share || it.role == Ensure }

func (it *item) hadMode(mode inventory.Mode) bool {
	return it.previous != nil && it.previous.Mode == mode
}

func (it *item) computeDigest(salt string) {
	it.tracked, it.exactDigest = it.track(it.declared)
	it.digest = it.exactDigest
	switch {
	case it.previous == nil:
		it.changed = true
		return
	case it.recorded != nil:
		return
	case it.alternative != nil && it.previous.Manifest != nil: // The digest is of stand-ins, so it says nothing.
		applied := fieldtree.Decode(it.previous.Manifest).Without(it.ignored)
		it.changed = len(fieldtree.Salt(salt).Compare(applied, it.tree(salt), fieldtree.Options{})) > 0
		return
	}
	if it.previous.Exact != "" && it.previous.Exact != drift.Hash(salt, it.exactDigest) {
		it.changed = true
		return
	}
	if mayBeFormer := it.previous.Exact != it.previous.Digest; mayBeFormer {
		it.matchFormerManifest(salt)
	}
	it.changed = it.previous.Digest != drift.Hash(salt, it.digest)
	if !it.changed && it.previous.MayBeOutdated() {
		it.outdatedPaths = slices.Concat(it.previous.UndoneRemovals, it.unheededFields(salt))
	}
}

// track returns a manifest without its ignored fields, and the digest of that.
func (it *item) track(manifest *unstructured.Unstructured) (tracked *unstructured.Unstructured, digest string) {
	tracked = manifest
	if len(it.ignored) > 0 {
		tracked = manifest.DeepCopy()
		for _, path := range it.ignored {
			path.Remove(tracked.Object)
		}
	}
	if it.writeOnlyVersion != nil {
		return tracked, digestOf([]any{*it.writeOnlyVersion, manifest.GetAPIVersion(), it.ignored})
	}
	return tracked, digestOf(tracked.Object)
}

// tree returns the fields of the manifest that are not ignored, with a hash for each value that must not be shown.
func (it *item) tree(salt string) *fieldtree.Node {
	if it.recorded != nil {
		return it.recorded.Without(it.ignored)
	}
	s := fieldtree.Salt(salt)
	tree := s.Build(it.tracked.Object, ssa.AsStored(it.tracked), it.visibility)
	if it.alternative == nil {
		return tree
	}
	other, _ := it.track(it.alternative)
	return s.Either(tree, s.Build(other.Object, ssa.AsStored(other), it.visibility))
}

// isAsShown reports whether the manifest is the one that the last plan showed, which the apply may have adapted.
func (it *item) isAsShown(salt string) bool {
	if it.previous == nil || it.previous.Planned == "" {
		return !it.changed
	}
	return it.previous.Planned == drift.Hash(salt, it.digest)
}

func (it *item) revision() int {
	switch {
	case it.previous == nil:
		return 1
	case it.changed:
		return it.previous.Revision + 1
	default:
		return it.previous.Revision
	}
}

// changedImmutables returns the immutable fields that differ from the last applied manifest.
func (it *item) changedImmutables(salt string) []string {
	if !it.changed || !it.hadMode(inventory.Owned) || it.previous.Digest == "" {
		return nil
	}
	return immutable.ChangedSince(it.previous.Immutable, salt, it.tracked)
}

func digestOf(value any) string { return fmt.Sprintf("%x", sha256.Sum256(canonicalJSON(value))) }

// canonicalJSON relies on encoding/json to sort the keys. The values came from JSON, so they always encode.
func canonicalJSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// task is one object during one operation. Only one goroutine at a time works on a task.
type task struct {
	*item
	// ref is set once the cluster is known to serve the kind.
	ref    kube.Ref
	live   *unstructured.Unstructured
	action ownership.Action
	// created is true if the object did not exist when the apply began to write it.
	created bool
	// hasUpdateEntry is true if this apply wrote the object without server-side apply, so managedFields
	// has a second entry for some of our fields.
	hasUpdateEntry bool
}

func (t *task) isResolved() bool { return t.ref.Name != "" }

func (t *task) isUnresolved() bool { return !t.isResolved() }

func (t *task) isTerminating() bool { return t.live != nil && object.IsTerminating(t.live) }

// hasRecordedUID reports whether the live object has the recorded UID, so it has not been deleted and recreated.
func (t *task) hasRecordedUID() bool {
	return t.previous != nil && t.previous.UID == string(t.live.GetUID())
}

func (t *task) kind() schema.GroupVersionKind {
	if t.declared != nil {
		return t.declared.GroupVersionKind()
	}
	return t.id.GroupKind().WithVersion(t.previous.Version)
}

func (t *task) stage() stage.Stage { return stage.Of(t.id.GroupKind()) }

// mode returns how the resource relates to the object once the task's action is done.
func (t *task) mode() inventory.Mode {
	switch {
	case t.action == ownership.None:
		return t.previous.Mode
	case t.action == ownership.Patch:
		return inventory.Patched
	case t.action == ownership.Use || t.role == Ensure:
		return inventory.Used
	case t.role == Share:
		return inventory.Shared
	default:
		return inventory.Owned
	}
}

func (t *task) subject() explain.Object {
	return explain.Object{
		ID:        t.id,
		Origin:    t.origin,
		Declared:  t.declared,
		Live:      t.live,
		Sensitive: t.sensitive,
		Shared:    t.isShared(),
		Shown:     t.shownValues,
	}
}

// shownValues returns the declared values that cannot have come from a Terraform expression.
func (it *item) shownValues() []string {
	if !it.isMasked {
		return nil
	}
	return redact.Strings(fieldtree.Salt("").Build(it.declared.Object, nil, it.visibility).JSON())
}

func filter(tasks []*task, keep func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !keep(t) })
}

func idsOf(tasks []*task) []object.ID {
	ids := make([]object.ID, len(tasks))
	for i, t := range tasks {
		ids[i] = t.id
	}
	return ids
}

// byStage returns the tasks of each stage, indexed by stage.
func byStage(tasks []*task) [][]*task {
	stages := make([][]*task, stage.Count)
	for _, t := range tasks {
		stages[t.stage()] = append(stages[t.stage()], t)
	}
	return stages
}

// applyOrder returns the groups of tasks that are applied one after another: by wave, and then by stage.
func applyOrder(tasks []*task) [][]*task {
	type position struct {
		wave  int
		stage stage.Stage
	}
	groups := parallel.GroupBy(tasks, func(t *task) position { return position{t.wave, t.stage()} })
	slices.SortFunc(groups, func(a, b []*task) int {
		return cmp.Or(cmp.Compare(a[0].wave, b[0].wave), cmp.Compare(a[0].stage(), b[0].stage()))
	})
	return groups
}

// bestJournalCarrier returns the object on which a journal is most likely to survive the apply, or nil.
func bestJournalCarrier(tasks []*task, salt string) *task {
	risk := func(t *task) stage.Stage {
		kind := t.id.GroupKind()
		if kind == object.Job || kind == object.Pod || len(t.changedImmutables(salt)) > 0 {
			return stage.Count
		}
		return t.stage()
	}
	if len(tasks) == 0 {
		return nil
	}
	return slices.MinFunc(tasks, func(a, b *task) int { return cmp.Compare(risk(a), risk(b)) })
}
