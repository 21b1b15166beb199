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
// refused recreations: the same apply may yet change whatever else the cluster objects to.
// A nil engine, like a cluster that does not answer, leaves it with what the plan alone shows.
func (e *Engine) Preview(ctx context.Context, plan *Plan) ([]Warning, error) {
	r := e.runFor(plan)
	var previews []*preview
	for _, t := range r.tasks {
		if t.common && !t.changed {
			continue
		}
		if t.changed || (t.previous.Mode == Used && r.IfExists != Use) || (t.previous.Mode == Patched && r.IfExists != Patch && !t.patch) {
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
		if len(p.immutables) > 0 {
			errs = append(errs, r.guardRecreation(p.task, p.immutables))
			r.warn(recreateSummary, fmt.Sprintf("%s will be deleted and recreated, as this is immutable: %s", p.id, strings.Join(p.immutables, ", ")))
		}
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
}

// urgency spends the dry runs where the plan alone cannot tell whether an object is recreated.
func (p *preview) urgency() int {
	switch {
	case len(p.immutables) > 0 && HoldsData(p.declared):
		return 3
	case p.previous != nil && p.previous.Digest == "":
		return 2
	default:
		return min(len(p.immutables), 1)
	}
}

func (r *run) dryRun(ctx context.Context, previews []*preview) {
	ctx, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.None), previewTimeout)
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
		if err := r.dryRunOne(ctx, p); err != nil {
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
		if _, taken := errors.AsType[*takenError](err); taken && r.creating {
			return nil // A replacement is planned like a create, and its objects are deleted first.
		}
		return err
	}
	if p.action == actionAdopt {
		r.warn(adoptSummary, p.id.String())
	} else if p.action == actionResume && ownerOf(p.live) != Nobody && !r.isClaimed(p.live) {
		r.warn(takeOverSummary, p.id.String()+" has the id "+ownerOf(p.live))
	}
	if p.action == actionNone || p.action == actionUse || p.isTerminating() || r.hasNewSchema(p.task) {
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
		if err := r.rehearseCreate(ctx, p.task); apierrors.IsInvalid(err) {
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
