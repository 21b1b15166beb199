package typed

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// IDsOf names live objects.
func IDsOf(objects []*unstructured.Unstructured) (ids []object.ID) {
	for _, live := range objects {
		ids = append(ids, object.IDOf(live))
	}
	return ids
}

func (s *Scope) refs(ctx context.Context, ids []object.ID) (refs []kube.Ref, err error) {
	refs = make([]kube.Ref, len(ids))
	for i, id := range ids {
		if refs[i], err = s.Ref(ctx, id); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// Await returns once each object meets the rule, or with the reasons why not.
func (s *Scope) Await(ctx context.Context, rule readiness.Rule, ids ...object.ID) error {
	return s.await(ctx, s.ShowValues, rule, ids)
}

// AwaitOpenly is Await for objects that hold no sensitive values, so that its error hides nothing.
func (s *Scope) AwaitOpenly(ctx context.Context, rule readiness.Rule, ids ...object.ID) error {
	return s.await(ctx, true, rule, ids)
}

func (s *Scope) await(ctx context.Context, showValues bool, rule readiness.Rule, ids []object.ID) error {
	refs, err := s.refs(ctx, ids)
	if err == nil {
		_, err = s.Waiter(showValues).Await(ctx, refs, rule)
	}
	return err
}

// AwaitGone returns once those of the objects that exist have vanished.
func (s *Scope) AwaitGone(ctx context.Context, ids ...object.ID) error {
	refs, err := s.refs(ctx, ids)
	if err != nil {
		return err
	}
	return s.Waiter(true).AwaitGone(ctx, refs)
}

// Explaining returns the context in which to find out why a wait has failed.
func Explaining(ctx context.Context) (context.Context, context.CancelFunc) {
	return kube.Afterwards(ctx, 5*time.Second)
}

// Explain returns indented lines on why an operator's own workloads are not ready.
func (s *Scope) Explain(ctx context.Context, ids ...object.ID) string {
	brief, cancel := Explaining(ctx)
	defer cancel()
	refs, _ := s.refs(brief, ids)
	return s.Waiter(true).Explain(ctx, refs)
}
