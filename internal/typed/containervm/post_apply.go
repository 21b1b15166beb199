package containervm

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PostApply implements typed.Reconciler. It touches the running pods, so that the kubelet gives them new keys at once and not within a minute.
func (m *Machine) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	secret := live[m.secretID()]
	if m.hasOwnHome() && m.Home.Volume != "" {
		if err := scope.Rebind(ctx, m.Home.Volume, m.homeID()); err != nil {
			return err
		}
	}
	pods, _ := m.pods(ctx, scope)
	_ = parallel.Each(typed.IDsOf(pods), func(id object.ID) error { // Without this it only takes longer.
		return scope.Edit(ctx, id, func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{"kubewright.io/keys": secret.GetResourceVersion()}}}
		})
	})
	if !scope.Wait {
		return nil
	}
	err := scope.Await(ctx, readiness.Of, m.Main())
	switch {
	case err == nil:
		return m.Service.Await(ctx, scope, m.Meta)
	case strings.Contains(err.Error(), "exit code 71"):
		return fmt.Errorf("%w\n\nThe image has no sshd", err)
	default:
		return fmt.Errorf("%w%s", err, scope.Explain(ctx, m.homeID())) // A pod says only that some claim is unbound.
	}
}
