package stored

import (
	"context"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// NewDriver returns Helm's driver for Secrets, with a faster compressor where the result fits. Helm's own saves a few
// percent of the size, but would take almost a third of the provider's time in an apply.
func NewDriver(client typedcorev1.SecretInterface) driver.Driver {
	return fastDriver{driver.NewSecrets(client), client}
}

type fastDriver struct {
	*driver.Secrets
	client typedcorev1.SecretInterface
}

func (d fastDriver) Create(key string, revision *release.Release) error {
	return d.write((*driver.Secrets).Create, key, revision)
}

func (d fastDriver) Update(key string, revision *release.Release) error {
	return d.write((*driver.Secrets).Update, key, revision)
}

// write gives Helm's driver only what it needs for the Secret's labels, and then puts the data in.
func (d fastDriver) write(
	method func(*driver.Secrets, string, *release.Release) error, key string, revision *release.Release,
) error {
	data, err := encode(revision, fast)
	if err != nil || len(data) > corev1.MaxSecretSize {
		return method(d.Secrets, key, revision)
	}
	return method(driver.NewSecrets(withData{d.client, data}), key, &release.Release{
		Name:    revision.Name,
		Version: revision.Version,
		Info:    &release.Info{Status: revision.Info.Status},
		Labels:  revision.Labels,
	})
}

// withData replaces the revision in each Secret that it writes.
type withData struct {
	typedcorev1.SecretInterface
	data []byte
}

func (w withData) Create(ctx context.Context, secret *corev1.Secret, o metav1.CreateOptions) (*corev1.Secret, error) {
	secret.Data["release"] = w.data
	return w.SecretInterface.Create(ctx, secret, o)
}

func (w withData) Update(ctx context.Context, secret *corev1.Secret, o metav1.UpdateOptions) (*corev1.Secret, error) {
	secret.Data["release"] = w.data
	return w.SecretInterface.Update(ctx, secret, o)
}
