package containervm

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// settle touches the running pods, so that the kubelet gives them new keys at once and not within a minute.
func (m *Machine) settle(ctx context.Context, site *typed.Site, secret *unstructured.Unstructured) error {
	if m.hasOwnHome() && m.Home.Volume != "" {
		if err := site.Rebind(ctx, m.Home.Volume, m.homeID()); err != nil {
			return err
		}
	}
	pods, _ := m.pods(ctx, site)
	_ = parallel.Each(typed.IDsOf(pods), func(id object.ID) error { // Without this it only takes longer.
		return site.Edit(ctx, id, func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{"kubewright.io/keys": secret.GetResourceVersion()}}}
		})
	})
	if !site.Wait {
		return nil
	}
	err := site.Await(ctx, readiness.Of, m.Main())
	switch {
	case err == nil:
		return m.Service.Await(ctx, site, m.Meta)
	case strings.Contains(err.Error(), "exit code 71"):
		return fmt.Errorf("%w\n\nThe image has no sshd", err)
	default:
		return fmt.Errorf("%w%s", err, site.Explain(ctx, m.homeID())) // A pod says only that some claim is unbound.
	}
}
