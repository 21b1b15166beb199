package helm

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func (r Release) namespaceID() object.ID {
	return object.ID{Kind: object.Namespace.Kind, Name: r.Namespace}
}

// isNamespaceMissing reports false if the credentials may not read the namespace. Such credentials could not create
// the namespace either.
func (o *operation) isNamespaceMissing(ctx context.Context) (bool, error) {
	if len(o.store.history) > 0 {
		return false, nil
	}
	live, err := o.cluster.Client().Get(ctx, kube.Namespaces.At("", o.Namespace))
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return live == nil && err == nil, err
}

func (o *operation) checkNamespace(ctx context.Context) error {
	if o.CreateNamespace {
		return nil
	}
	missing, err := o.isNamespaceMissing(ctx)
	if missing {
		return fmt.Errorf("the namespace %s does not exist. Set create_namespace = true or, "+
			"if another resource creates it, add depends_on", o.Namespace)
	}
	return err
}

// createNamespace creates a missing namespace with the label that Helm gives it. No resource owns it, unless the
// chart declares it too.
func (o *operation) createNamespace(ctx context.Context) error {
	if !o.CreateNamespace {
		return nil
	}
	missing, err := o.isNamespaceMissing(ctx)
	if missing && o.ownNamespace != nil {
		return o.applyPlan(ctx, o.ownNamespace)
	}
	if missing {
		namespace := map[string]any{
			"apiVersion": "v1",
			"kind":       "Namespace",
			"metadata":   map[string]any{"name": o.Namespace, "labels": map[string]any{"name": o.Namespace}},
		}
		_, err = o.cluster.Client().Create(ctx, kube.Namespaces.At("", o.Namespace), namespace, asKubewright)
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the namespace %s: %w", o.Namespace, err)
	}
	return nil
}

// destroyNamespace deletes what destroyObjects has left, once the history is gone.
func (o *operation) destroyNamespace(ctx context.Context) error {
	result, err := o.cluster.Destroy(ctx, o.Inventory, o.withCoManager(o.Policy))
	o.Add(result)
	return err
}
