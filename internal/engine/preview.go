package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

const (
	// A dry run costs as much as a write, and Terraform plans twice.
	maxDryRuns     = 24
	previewTimeout = 15 * time.Second
)

// Preview warns of what an apply would recreate, adopt or be refused. Its only errors are
// those of our own guards: the same apply may yet change whatever else the cluster objects to.
// A nil engine, like a cluster that does not answer, leaves it with what the plan alone shows.
func (e *Engine) Preview(ctx context.Context, plan *Plan) ([]Warning, error) {
	r := e.runFor(plan)
	var previews []*preview
	for _, t := range r.tasks {
		if t.common && !t.changed {
			continue
		}
		if t.changed || (t.previous.Mode == Used && r.IfExists != ownership.IfExistsUse) || (t.previous.Mode == Patched && r.IfExists != ownership.IfExistsPatch && !t.patch) {
			previews = append(previews, &preview{task: t, immutables: t.editedImmutables(r.inventory.Owner)})
		}
	}
	if e != nil && e.applying.Load() { // Only what could stop the apply is still worth a request.
		previews = slices.DeleteFunc(previews, func(p *preview) bool { return p.urgency() == 0 })
	}
	if len(previews) > 0 && e != nil && e.client.Reachable(ctx) {
		slices.SortStableFunc(previews, func(a, b *preview) int { return b.urgency() - a.urgency() })
		r.dryRun(ctx, previews[:min(len(previews), maxDryRuns)])
	}

	var errs []error
	for _, p := range previews {
		if p.refusal == nil && len(p.immutables) > 0 {
			p.refusal = r.guardRecreation(p.task, p.immutables)
		}
		errs = append(errs, p.refusal)
		switch fields := strings.Join(p.immutables, ", "); {
		case p.keepsPods(p.immutables):
			r.warn(keptPodsSummary, fmt.Sprintf("%s, as this is immutable: %s", p.id, fields))
		case len(p.immutables) > 0:
			r.warn(recreateSummary, fmt.Sprintf("%s will be deleted and recreated, as this is immutable: %s", p.id, fields))
		}
	}
	if len(plan.pruned) > 0 && e.MayAsk(ctx) {
		limited, cancel := forPlan(ctx)
		defer cancel()
		errs = append(errs, onlyRefusal(r.reviewPrune(limited, r.tasksFor(plan.pruned), "delete")))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return r.warnings.list(), nil
}

type preview struct {
	*task
	// immutables are the fields for which the object will be recreated, as far as is known.
	immutables []string
	// refusal fails the plan.
	refusal error
}

// urgency spends the dry runs where the plan alone cannot tell whether an object is recreated.
func (p *preview) urgency() int {
	switch {
	case len(p.immutables) > 0 && deletion.HoldsData(p.declared):
		return 3
	case p.previous != nil && p.previous.Digest == "":
		return 2
	default:
		return min(len(p.immutables), 1)
	}
}

func (r *run) dryRun(ctx context.Context, previews []*preview) {
	ctx, cancel := forPlan(ctx)
	defer cancel()
	tasks := make([]*task, len(previews))
	for i, p := range previews {
		// Discovery must not rename the plan's own item.
		p.task = &task{item: new(*p.item)}
		tasks[i] = p.task
	}
	if r.survey(ctx, tasks) != nil {
		return
	}
	_ = parallel.Each(previews, func(p *preview) error {
		if err := r.dryRunOne(ctx, p); isRefusal(err) {
			p.refusal = err
		} else if err != nil {
			r.warn(RefusalSummary, r.failure(p.task, err).Error())
		}
		return nil
	})
}

// dryRunOne returns what the apply would fail with, as things stand.
func (r *run) dryRunOne(ctx context.Context, p *preview) (err error) {
	if !p.isLocated() {
		if object.IsBuiltInGroup(p.id.Group) {
			return r.notServed(ctx, p.task)
		}
		return nil
	}
	if p.action, err = r.decide(p.task); err != nil {
		if taken, ok := errors.AsType[*ownership.TakenError](err); ok && r.creating {
			r.previewTakeover(ctx, p, taken.Owner)
			return nil
		}
		return err
	}
	if p.live != nil && r.creating && r.IfExists.Shares() && ownership.IsResource(ownership.OwnerOf(p.live)) {
		p.refusal = r.PlanTakeover(ownership.OwnerOf(p.live), p.id.String())
	}
	if p.action == ownership.Adopt {
		r.warn(adoptSummary, p.id.String())
	} else if p.action == ownership.Resume && ownership.OwnerOf(p.live) == r.inventory.Predecessor && !r.isClaimed(p.live) {
		r.warn(predecessorSummary, p.id.String()+" has the id "+r.inventory.Predecessor)
	}
	if p.action == ownership.None || p.action == ownership.Use || p.isTerminating() || r.hasNewSchema(p.task) {
		return nil
	}

	if p.hasImportedFields() && r.OwnImported {
		return nil // A dry run would keep what the apply removes.
	} else if p.hasImportedFields() {
		r.warn(firstWriteSummary, p.id.String())
	}
	rehearsed, err := r.rehearse(ctx, p.task)
	if err == nil && p.live != nil && r.isMoved(p.task) {
		r.warnOfRestart(p.task, rehearsed)
	}
	if err != nil && (!kube.IsRejection(err) || isPremature(err) || isDeniedByRole(err)) {
		return nil
	}
	if p.immutables = r.fieldsForcingRecreation(p.task, err); len(p.immutables) > 0 {
		if _, err := r.prepareRecreation(ctx, p.task, p.immutables); apierrors.IsInvalid(err) || isRefusal(err) {
			return err
		}
		return nil
	}
	if found := r.findLeftovers(ctx, p.task, err); found != nil {
		r.warn(leftoversSummary, found.describe(p.id))
		return nil
	}
	return err
}

// previewTakeover only warns, as a replacement is planned like a create, and its objects are deleted first.
func (r *run) previewTakeover(ctx context.Context, p *preview, owner string) {
	if p.refusal = r.PlanTakeover(owner, p.id.String()); p.refusal != nil {
		return
	}
	if id, err := object.ParseID(anchorOf(p.live)); err == nil {
		if anchors, _ := r.lookUpOne(ctx, id); len(anchors) > 0 && isAnchorOf(anchors[0], owner) {
			if r.previewResume(p, anchors[0]) {
				return
			}
		}
	}
	r.warn(TakenSummary, p.id.String()+" has the id "+owner)
}

// previewResume reports whether the object will be resumed, and names what may be pruned then.
func (r *run) previewResume(p *preview, anchor *unstructured.Unstructured) bool {
	if r.kinshipWith(anchor) == unrelated {
		return false
	}
	r.warn(willResumeSummary, p.id.String())
	declared := idsOf(r.tasks)
	for _, entry := range objectsOfCreate(anchor) {
		if !slices.ContainsFunc(declared, func(id object.ID) bool { return covers(entry, id) }) {
			r.warn(willResumeSummary, entry.String()+" is no longer declared, and may be deleted")
		}
	}
	return true
}

// rehearse returns the object as a write would leave it.
func (r *run) rehearse(ctx context.Context, t *task) (*unstructured.Unstructured, error) {
	content, options := r.unconditionalContent(t), r.writeOptions(t)
	options.DryRun = true
	reply, err := r.client.Apply(ctx, t.ref, content.Object, options)
	return reply.Object, err
}

// isDeniedByRole is usual in a plan, which may run with credentials that can only read.
func isDeniedByRole(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ") && strings.Contains(err.Error(), " resource ")
}

// hasNewSchema reports whether the apply will change the CRD of a task's kind first.
func (r *run) hasNewSchema(t *task) bool {
	return stageOf(t.id.GroupKind()) == stageCustom && slices.ContainsFunc(r.tasks, func(other *task) bool {
		definition, ok := object.DefinitionIn(other.declared)
		return ok && definition.Kind == t.id.GroupKind() && other.changed
	})
}
