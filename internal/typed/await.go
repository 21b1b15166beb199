package typed

import (
	"context"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// explainTimeout limits the requests that find out why a wait failed.
const explainTimeout = 5 * time.Second

// Await waits until every object satisfies the rule. Its error says why each remaining object is not ready,
// and hides the objects' values unless the policy shows them.
func (s *Scope) Await(ctx context.Context, rule readiness.Rule, ids ...object.ID) error {
	return s.await(ctx, s.ShowValues, rule, ids)
}

// AwaitUnredacted is like Await, but its error hides nothing. It is for objects that hold no sensitive values.
func (s *Scope) AwaitUnredacted(ctx context.Context, rule readiness.Rule, ids ...object.ID) error {
	return s.await(ctx, true, rule, ids)
}

func (s *Scope) await(ctx context.Context, showValues bool, rule readiness.Rule, ids []object.ID) error {
	refs, err := s.refs(ctx, ids)
	if err != nil {
		return err
	}
	_, err = s.Waiter(showValues).Await(ctx, refs, rule)
	return err
}

// AwaitGone waits until none of the objects exists.
func (s *Scope) AwaitGone(ctx context.Context, ids ...object.ID) error {
	refs, err := s.refs(ctx, ids)
	if err != nil {
		return err
	}
	return s.Waiter(true).AwaitGone(ctx, refs)
}

// ExplainContext returns a short context for finding out why a wait failed. It works even if ctx has expired.
func ExplainContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return kube.CleanupContext(ctx, explainTimeout)
}

// Explain returns indented lines that say why workloads that an operator created are not ready.
func (s *Scope) Explain(ctx context.Context, ids ...object.ID) string {
	brief, cancel := ExplainContext(ctx)
	defer cancel()
	refs, _ := s.refs(brief, ids) // The caller already has an error to report.
	return s.Waiter(true).Explain(ctx, refs)
}

func (s *Scope) refs(ctx context.Context, ids []object.ID) ([]kube.Ref, error) {
	var refs []kube.Ref
	for _, id := range ids {
		ref, err := s.Ref(ctx, id)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}
