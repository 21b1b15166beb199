package helm

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// lacksNamespace is false if we may not look: then we could not create it either.
func (o *operation) lacksNamespace(ctx context.Context) (bool, error) {
	if len(o.history) > 0 {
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
	lacks, err := o.lacksNamespace(ctx)
	if lacks {
		return fmt.Errorf("the namespace %s does not exist. Set create_namespace = true or, if another resource makes it, add depends_on", o.Namespace)
	}
	return err
}

// createNamespace makes one that is nobody's, with the label that Helm gives it.
func (o *operation) createNamespace(ctx context.Context) error {
	if !o.CreateNamespace {
		return nil
	}
	lacks, err := o.lacksNamespace(ctx)
	if lacks {
		_, err = o.cluster.Client().Create(ctx, kube.Namespaces.At("", o.Namespace), map[string]any{
			"apiVersion": "v1", "kind": "Namespace",
			"metadata": map[string]any{"name": o.Namespace, "labels": map[string]any{"name": o.Namespace}},
		}, asKubewright)
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the namespace %s: %w", o.Namespace, err)
	}
	return nil
}
