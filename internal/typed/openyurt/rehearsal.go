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

const mendAdvice = "the CRD makes the API server drop the content of a pool's patch, which images also needs. " +
	"Give the CRD's spec.topology.pools.items.patch `x-kubernetes-preserve-unknown-fields: true`, as the openyurt module does"

// rehearse tries the object as a new one, as the old releases drop parts of it without a word.
// Any other refusal is for the write to report, unless workloads would be deleted before that.
func (w *Workload) rehearse(ctx context.Context, scope *typed.Scope, declared *unstructured.Unstructured, deletes bool) error {
	resource, err := scope.Client().Resolve(ctx, declared.GroupVersionKind())
	if err != nil {
		return err
	}
	trial := declared.DeepCopy()
	object.Normalize(trial)
	stateful := w.Template.Kind == object.StatefulSet
	if stateful {
		ctx = kube.WithPatience(ctx, kube.None) // A webhook that panics looks like one that is starting.
	}
	reply, err := scope.Client().Create(ctx, resource.At(w.Namespace, ""), withGeneratedName(trial), kube.WriteOptions{Manager: ownership.FieldManager, DryRun: true})
	switch {
	case err == nil:
		return checkKept(trial, reply.Object)
	case stateful && kube.IsWebhookDown(err):
		return typed.NotYet("the webhook does not answer. That of yurt-app-manager 0.6 panics on every StatefulSet: "+
			"use deployment_spec, or OpenYurt's own manager. The server says: %w", err)
	case strings.Contains(err.Error(), "unknown field") && strings.Contains(err.Error(), "].patch."):
		return errors.New(mendAdvice)
	case deletes:
		return fmt.Errorf("nothing was changed, as %s would be refused: %s", w.Main(), scope.Hide(declared, redact.Rejection(err)))
	default:
		return nil
	}
}

func withGeneratedName(u *unstructured.Unstructured) typed.Fields {
	u.SetGenerateName(u.GetName())
	u.SetName("")
	return u.Object
}

// checkKept returns an error if the server has stored less of the spec than it was sent.
func checkKept(sent, stored *unstructured.Unstructured) error {
	switch lost := lostFields(".spec", sent.Object["spec"], stored.Object["spec"]); {
	case len(lost) == 0 || sent.GroupVersionKind().Version == newShape:
		return nil
	case strings.Contains(lost[0], "].patch"):
		return errors.New(mendAdvice)
	default:
		return fmt.Errorf("this release knows only older Kubernetes fields, and drops %s", strings.Join(lost, ", "))
	}
}

// lostFields passes over empty values, which a webhook's Go types leave out.
func lostFields(path string, sent, stored any) (lost []string) {
	switch sent := sent.(type) {
	case typed.Fields:
		fields, _ := stored.(typed.Fields)
		for _, key := range slices.Sorted(maps.Keys(sent)) {
			lost = append(lost, lostFields(path+object.KeyPath(key), sent[key], fields[key])...)
		}
	case []any:
		items, _ := stored.([]any)
		for i, item := range sent {
			if i < len(items) {
				lost = append(lost, lostFields(fmt.Sprintf("%s[%d]", path, i), item, items[i])...)
			} else if stored == nil {
				return []string{path}
			}
		}
	default:
		if stored == nil && sent != nil && !reflect.ValueOf(sent).IsZero() {
			return []string{path}
		}
	}
	return lost
}
