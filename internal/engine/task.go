package engine

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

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

func (t *task) isTerminating() bool { return t.live != nil && t.live.GetDeletionTimestamp() != nil }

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
	return explain.Object{ID: t.id, Origin: t.origin, Declared: t.declared, Live: t.live, Sensitive: t.sensitive}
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
