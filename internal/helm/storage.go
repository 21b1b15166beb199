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
	secretResource = kube.Resource{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Plural: "secrets", Namespaced: true}
	asKubewright   = kube.WriteOptions{Manager: ownership.FieldManager}
)

// secrets is the part of client-go's interface that Helm keeps its history through. Going through
// our client gives it the same retries as everything else.
type secrets struct {
	typedcorev1.SecretInterface
	// operation is the context of the whole apply, as the SDK passes none on.
	operation context.Context
	client    *kube.Client
	namespace string
	heart     heart
}

// context outlives the operation's, so that a timeout or Ctrl-C is still recorded.
func (s *secrets) context() context.Context {
	if s.operation.Err() != nil {
		return kube.WithPatience(context.WithoutCancel(s.operation), kube.Brief)
	}
	return s.operation
}

func (s *secrets) ref(name string) kube.Ref { return secretResource.At(s.namespace, name) }

func typedSecret(u *unstructured.Unstructured, err error) (*corev1.Secret, error) {
	if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	return &secret, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &secret)
}

func (s *secrets) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Secret, error) {
	live, err := s.client.Get(s.context(), s.ref(name))
	if err == nil && live == nil {
		err = apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	return typedSecret(live, err)
}

func (s *secrets) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	list, err := s.client.List(s.context(), secretResource, kube.Query{Namespace: s.namespace, LabelSelector: options.LabelSelector})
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

func (s *secrets) Create(ctx context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	content := s.content(secret)
	_, err := s.client.Create(s.context(), s.ref(secret.Name), content, asKubewright)
	if apierrors.IsAlreadyExists(err) { // It is ours if only the reply to an earlier attempt was lost.
		if live, getErr := s.Get(ctx, secret.Name, metav1.GetOptions{}); getErr == nil && maps.EqualFunc(live.Data, secret.Data, bytes.Equal) {
			err = nil
		}
	}
	return secret, s.written(secret, err)
}

func (s *secrets) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (*corev1.Secret, error) {
	s.heart.stopFor(secret.Name)
	_, err := s.client.Merge(s.context(), s.ref(secret.Name), s.content(secret), asKubewright)
	return secret, s.written(secret, err)
}

func (s *secrets) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	return s.remove(name)
}

func (s *secrets) remove(name string) error {
	s.heart.stopFor(name)
	live, err := s.client.Get(s.context(), s.ref(name))
	if live == nil {
		return err
	}
	return deletion.Gate{Client: s.client, Intent: deletion.Destroy}.ReviewAndExecute(s.context(), s.ref(name), live)
}

func (s *secrets) content(secret *corev1.Secret) map[string]any {
	annotations := map[string]any{heartbeat.Annotation: nil}
	if isUnderWay(secret.Labels[statusLabel]) {
		annotations[heartbeat.Annotation] = heartbeat.Now()
	}
	return map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": secret.Type, "data": secret.Data,
		"metadata": map[string]any{"name": secret.Name, "labels": secret.Labels, "annotations": annotations},
	}
}

func (s *secrets) written(secret *corev1.Secret, err error) error {
	if err == nil && isUnderWay(secret.Labels[statusLabel]) {
		s.heart.start(s.operation, s.client, s.ref(secret.Name))
	}
	if apierrors.IsInvalid(err) && len(secret.Data["release"]) > corev1.MaxSecretSize {
		return errors.New("the chart and its manifest do not fit the 1 MiB of a Secret, in which Helm stores each revision")
	}
	return err
}

// label sets labels on a revision; a nil value removes one.
func (s *secrets) label(name string, labels map[string]*string) error {
	_, err := s.client.Merge(s.context(), s.ref(name), map[string]any{"metadata": map[string]any{"labels": labels}}, asKubewright)
	if err != nil {
		return fmt.Errorf("labelling %s: %w", name, err)
	}
	return nil
}
