// Package rollout restarts the pods of a built-in workload, as `kubectl rollout restart` does.
package rollout

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Restart annotates the pod template of a Deployment, StatefulSet or DaemonSet, which starts a rollout.
// If scope.Wait is true, it returns once the rollout is complete.
func Restart(ctx context.Context, scope *typed.Scope, kind string, meta typed.Meta) error {
	id := meta.ID(schema.GroupKind{Group: appsv1.GroupName, Kind: kind}, meta.Name)
	workload, err := scope.GetExisting(ctx, id)
	if err != nil {
		return err
	}
	if err := checkRestartable(workload); err != nil {
		return err
	}
	now := time.Now() // A retried request must send the same time, or it would start a second rollout.
	err = scope.Patch(ctx, id, func(*unstructured.Unstructured) typed.Fields { return restartPatch(now) })
	if err != nil || !scope.Wait {
		return err
	}
	return scope.Await(ctx, readiness.Evaluate, id)
}

// checkRestartable fails if the workload's controller would not act on a changed pod template.
func checkRestartable(workload *unstructured.Unstructured) error {
	id := object.IDOf(workload)
	switch {
	case object.Field(workload.Object, "spec", "paused") == true:
		return fmt.Errorf("%s is paused, so a restart would replace no pod. Resume it first", id)
	case object.String(workload.Object, "spec", "updateStrategy", "type") == "OnDelete":
		return fmt.Errorf("%s has the update strategy OnDelete, so a restart would replace no pod. "+
			"Delete its pods instead", id)
	}
	return nil
}

func restartPatch(now time.Time) typed.Fields {
	annotations := typed.Fields{object.RestartedAtAnnotation: now.UTC().Format(time.RFC3339Nano)}
	template := typed.Fields{"metadata": typed.Fields{"annotations": annotations}}
	return typed.Fields{"spec": typed.Fields{"template": template}}
}
