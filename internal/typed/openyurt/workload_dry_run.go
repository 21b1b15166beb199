package openyurt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var errPatchPruned = errors.New("the CRD makes the API server drop the content of a pool's patch, which the images " +
	"argument also relies on. Set `x-kubernetes-preserve-unknown-fields: true` on spec.topology.pools.items.patch " +
	"in the CRD, as the openyurt module does")

// dryRun creates a v1alpha1 parent in a dry run, because the CRDs and webhooks of that version silently drop
// fields. It uses a generated name, so that the live object and its immutable fields do not matter.
//
// Other rejections are left for the real write to report, unless the apply deletes children before that write.
func (w *Workload) dryRun(
	ctx context.Context, scope *typed.Scope, parent *unstructured.Unstructured, deletesChildren bool,
) error {
	resource, err := scope.Client().Resolve(ctx, parent.GroupVersionKind())
	if err != nil {
		return err
	}
	if w.Template.isStatefulSet() {
		// A webhook that panics looks like a webhook that is starting, which the client would wait for.
		ctx = kube.WithRetryPolicy(ctx, kube.NoRetry)
	}
	trial := parent.DeepCopy()
	trial.SetGenerateName(parent.GetName())
	trial.SetName("")
	options := kube.WriteOptions{FieldManager: ownership.FieldManager, DryRun: true}
	response, err := scope.Client().Create(ctx, resource.At(w.Namespace, ""), trial.Object, options)
	switch {
	case err == nil:
		return checkNothingDropped(object.Map(parent.Object, "spec"), response.Object)
	case w.Template.isStatefulSet() && kube.IsWebhookDown(err):
		return typed.NotYet("OpenYurt's webhook does not answer. The webhook of yurt-app-manager 0.6 panics on every "+
			"StatefulSet, so use deployment_spec, or install yurt-manager instead. The API server says: %w", err)
	case strings.Contains(err.Error(), "unknown field") && strings.Contains(err.Error(), "].patch."):
		return errPatchPruned
	case deletesChildren:
		return fmt.Errorf("nothing was changed, because the API server would reject %s: %s",
			object.IDOf(parent), scope.Redact(parent, redact.APIError(err)))
	default:
		return nil
	}
}

// checkNothingDropped fails if the stored parent lacks any field of the expected spec.
func checkNothingDropped(expectedSpec typed.Fields, stored *unstructured.Unstructured) error {
	dropped := droppedFields(".spec", expectedSpec, stored.Object["spec"])
	switch {
	case len(dropped) == 0:
		return nil
	case strings.Contains(dropped[0], "].patch"):
		return errPatchPruned
	default:
		return fmt.Errorf("this version of OpenYurt was built for an older Kubernetes, so its webhook drops %s. "+
			"Remove those fields, or upgrade OpenYurt", strings.Join(dropped, ", "))
	}
}

// droppedFields returns the paths of the values that were sent but not stored. It ignores zero values,
// because the webhook's Go types omit them.
func droppedFields(path string, sent, stored any) (dropped []string) {
	switch sent := sent.(type) {
	case typed.Fields:
		fields, _ := stored.(typed.Fields)
		for _, key := range slices.Sorted(maps.Keys(sent)) {
			dropped = append(dropped, droppedFields(path+object.KeyPath(key), sent[key], fields[key])...)
		}
	case []any:
		if stored == nil && len(sent) > 0 {
			return []string{path}
		}
		items, _ := stored.([]any)
		for i := range min(len(sent), len(items)) {
			dropped = append(dropped, droppedFields(fmt.Sprintf("%s[%d]", path, i), sent[i], items[i])...)
		}
	default:
		if stored == nil && sent != nil && !reflect.ValueOf(sent).IsZero() {
			return []string{path}
		}
	}
	return dropped
}
