package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// Await returns an object of somebody else's once it exists and meets the rules, of which there
// must be at least one.
func (e *Engine) Await(ctx context.Context, ref kube.Ref, rules []readiness.Rule) (*unstructured.Unstructured, error) {
	t := &task{
		item: &item{id: ref.ID(), expectations: rules, confidential: ref.GroupKind() == object.Secret},
		ref:  ref, action: actionUse,
	}
	err := e.newRun(Inventory{}, Policy{}).wait(ctx, []*task{t})
	return t.live, err
}
