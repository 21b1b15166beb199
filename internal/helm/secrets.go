package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

var (
	secretResource = kube.Resource{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"),
		Plural:           "secrets",
		Namespaced:       true,
	}
	asKubewright = kube.WriteOptions{FieldManager: ownership.FieldManager}
)

// secretClient implements the part of client-go's SecretInterface with which Helm stores its history. It sends
// the requests through our client, so that they are retried, and keeps a heartbeat on a pending revision.
type secretClient struct {
	typedcorev1.SecretInterface
	// ctx is the operation's context. The SDK only passes context.Background.
	ctx       context.Context
	client    *kube.Client
	namespace string
	lock      lockHeartbeat
}

// context returns a context that outlives the operation, so that the revision is recorded as failed after a
// timeout or Ctrl-C.
func (s *secretClient) context() context.Context {
	if s.ctx.Err() != nil {
		return kube.WithRetryPolicy(context.WithoutCancel(s.ctx), kube.ShortRetry)
	}
	return s.ctx
}

func (s *secretClient) ref(name string) kube.Ref { return secretResource.At(s.namespace, name) }

func typedSecret(u *unstructured.Unstructured, err error) (*corev1.Secret, error) {
	if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	return &secret, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &secret)
}

func (s *secretClient) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Secret, error) {
	live, err := s.client.Get(s.context(), s.ref(name))
	if err == nil && live == nil {
		err = apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	return typedSecret(live, err)
}

func (s *secretClient) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	query := kube.ListOptions{Namespace: s.namespace, LabelSelector: options.LabelSelector}
	list, err := s.client.List(s.context(), secretResource, query)
	var typed corev1.SecretList
	for _, item := range list.Items {
		secret, err := typedSecret(item, nil)
		if err != nil {
			return nil, err
		}
		typed.Items = append(typed.Items, *secret)
	}
	return &typed, err
}

func (s *secretClient) Create(ctx context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (
	*corev1.Secret, error,
) {
	_, err := s.client.Create(s.context(), s.ref(secret.Name), secretContent(secret), asKubewright)
	if apierrors.IsAlreadyExists(err) { // An earlier attempt may have succeeded and lost its response.
		live, getErr := s.Get(ctx, secret.Name, metav1.GetOptions{})
		if getErr == nil && maps.EqualFunc(live.Data, secret.Data, bytes.Equal) {
			err = nil
		}
	}
	return secret, s.afterWrite(secret, err)
}

func (s *secretClient) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (
	*corev1.Secret, error,
) {
	s.lock.stopFor(secret.Name)
	_, err := s.client.MergePatch(s.context(), s.ref(secret.Name), secretContent(secret), asKubewright)
	return secret, s.afterWrite(secret, err)
}

func (s *secretClient) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	return s.remove(name)
}

func (s *secretClient) remove(name string) error {
	s.lock.stopFor(name)
	live, err := s.client.Get(s.context(), s.ref(name))
	if live == nil {
		return err
	}
	return deletion.Gate{Client: s.client, Intent: deletion.Destroy}.ReviewAndExecute(s.context(), s.ref(name), live)
}

// secretContent returns the body of a create or a merge patch. Only a revision in progress has a heartbeat.
func secretContent(secret *corev1.Secret) map[string]any {
	annotations := map[string]any{heartbeat.Annotation: nil}
	if isInProgress(secret.Labels[statusLabel]) {
		annotations[heartbeat.Annotation] = heartbeat.Timestamp()
	}
	return map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"type":       secret.Type,
		"data":       secret.Data,
		"metadata":   map[string]any{"name": secret.Name, "labels": secret.Labels, "annotations": annotations},
	}
}

func (s *secretClient) afterWrite(secret *corev1.Secret, err error) error {
	if err == nil && isInProgress(secret.Labels[statusLabel]) {
		s.lock.start(s.ctx, s.client, s.ref(secret.Name))
	}
	if apierrors.IsInvalid(err) && len(secret.Data["release"]) > corev1.MaxSecretSize {
		return errors.New("the chart and its manifest do not fit in the 1 MiB Secret " +
			"in which Helm stores a revision. Exclude large files with .helmignore, or split the chart")
	}
	return err
}

// label sets labels on a revision's Secret. A nil value removes the label.
func (s *secretClient) label(name string, labels map[string]*string) error {
	patch := map[string]any{"metadata": map[string]any{"labels": labels}}
	_, err := s.client.MergePatch(s.context(), s.ref(name), patch, asKubewright)
	if err != nil {
		return fmt.Errorf("labelling the Secret %s/%s: %w", s.namespace, name, err)
	}
	return nil
}
