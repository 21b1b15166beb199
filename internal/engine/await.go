package engine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// Onlooker waits for objects that need not be in any inventory, and explains failures as an apply does.
type Onlooker struct {
	*Engine
	// ShowValues says that only Secrets hold sensitive values.
	ShowValues bool
}

func (o Onlooker) lookAt(refs []kube.Ref, rules []readiness.Rule) *run {
	r := o.newRun(Inventory{}, Policy{ShowValues: o.ShowValues})
	for _, ref := range refs {
		r.tasks = append(r.tasks, &task{
			item: &item{id: ref.ID(), expectations: rules, confidential: ref.GroupKind() == object.Secret},
			ref:  ref, action: ownership.Use,
		})
	}
	return r
}

// Await returns the objects once each exists and meets the rules, of which there must be at least one.
func (o Onlooker) Await(ctx context.Context, refs []kube.Ref, rules ...readiness.Rule) ([]*unstructured.Unstructured, error) {
	r := o.lookAt(refs, rules)
	err := r.wait(ctx, r.tasks)
	live := make([]*unstructured.Unstructured, len(refs))
	for i, t := range r.tasks {
		live[i] = t.live
	}
	return live, err
}

// AwaitGone returns once the objects that exist now have vanished.
func (o Onlooker) AwaitGone(ctx context.Context, refs []kube.Ref) error {
	r := o.lookAt(refs, nil)
	existing, err := r.existing(ctx)
	if err != nil {
		return err
	}
	return r.awaitGone(ctx, existing)
}

// Explain says why those of the objects that exist are not ready, even once the context has ended.
func (o Onlooker) Explain(ctx context.Context, refs []kube.Ref) string {
	r := o.lookAt(refs, nil)
	brief, cancel := kube.Afterwards(ctx, 5*time.Second)
	defer cancel()
	existing, _ := r.existing(brief)
	unready := filter(existing, func(t *task) bool { return readiness.Of(t.live).State != readiness.Ready })
	return r.explainAll(ctx, unready, func(ctx context.Context, t *task) []string {
		return append([]string{readiness.Of(t.live).Reason}, r.explainWorkload(ctx, t)...)
	})
}

func (r *run) existing(ctx context.Context) ([]*task, error) {
	err := r.each(r.tasks, func(t *task) (err error) {
		t.live, err = r.client.Get(ctx, t.ref)
		return err
	})
	return filter(r.tasks, func(t *task) bool { return t.live != nil }), err
}
