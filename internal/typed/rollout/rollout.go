// Package rollout restarts the pods of a built-in workload.
package rollout

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Restart changes the pod template of a Deployment, StatefulSet or DaemonSet. If the site waits, it
// returns once that has rolled out.
func Restart(ctx context.Context, scope *typed.Scope, kind string, meta typed.Meta) error {
	id := meta.ID(appsv1.SchemeGroupVersion.WithKind(kind).GroupKind(), meta.Name)
	switch live, err := scope.Existing(ctx, id); {
	case err != nil:
		return err
	case object.Field(live.Object, "spec", "paused") == true:
		return fmt.Errorf("%s is paused, so it would replace no pod", id)
	case object.Text(live.Object, "spec", "updateStrategy", "type") == "OnDelete":
		return fmt.Errorf("%s has the strategy OnDelete, so it would replace no pod", id)
	}
	now := time.Now().UTC().Format(time.RFC3339Nano) // Taken once, so that a repeated request is no second restart.
	err := scope.Edit(ctx, id, func(*unstructured.Unstructured) typed.Fields {
		return typed.Fields{"spec": typed.Fields{"template": typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{object.RestartedAt: now}}}}}
	})
	if err != nil || !scope.Wait {
		return err
	}
	return scope.Await(ctx, readiness.Of, id)
}
