package stored

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// oneSecret keeps the Secret that was last written.
type oneSecret struct {
	typedcorev1.SecretInterface
	secret *corev1.Secret
}

func (s *oneSecret) Create(_ context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	s.secret = secret
	return secret, nil
}

func (s *oneSecret) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (*corev1.Secret, error) {
	s.secret = secret
	return secret, nil
}

func (s *oneSecret) Get(context.Context, string, metav1.GetOptions) (*corev1.Secret, error) {
	return s.secret, nil
}

func TestDriverStoresWhatHelmsDoes(t *testing.T) {
	revision := &release.Release{
		Name:      "web",
		Namespace: "shop",
		Version:   3,
		Info:      &release.Info{Status: release.StatusDeployed, Notes: "notes"},
		Manifest:  "kind: ConfigMap",
		Labels:    map[string]string{"team": "a"},
	}
	for name, write := range map[string]func(driver.Driver, string, *release.Release) error{
		"create": driver.Driver.Create,
		"update": driver.Driver.Update,
	} {
		var ours, helms oneSecret
		require.NoError(t, write(NewDriver(&ours), "key", revision))
		require.NoError(t, write(driver.NewSecrets(&helms), "key", revision))
		read := func(s *oneSecret) *release.Release {
			delete(s.secret.Labels, "createdAt")
			delete(s.secret.Labels, "modifiedAt")
			found, err := driver.NewSecrets(s).Get("key")
			require.NoError(t, err)
			return found
		}
		require.Equal(t, read(&helms), read(&ours), name)
		require.Equal(t, helms.secret.ObjectMeta, ours.secret.ObjectMeta, name)
	}
}
