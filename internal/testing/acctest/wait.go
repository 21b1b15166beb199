package acctest

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Eventually retries attempt until it succeeds, and fails the test after a minute.
func (c *Cluster) Eventually(attempt func() error) {
	c.t.Helper()
	require.NoError(c.t, kube.Retry(c.context(), func(error) time.Duration { return time.Minute }, attempt))
}

// AwaitGone waits until an object does not exist.
func (c *Cluster) AwaitGone(name string) {
	c.t.Helper()
	c.Eventually(func() error {
		if c.Get(name) != nil {
			return fmt.Errorf("%s still exists", c.Expand(name))
		}
		return nil
	})
}

// AwaitField waits until a field of an object has the value.
func (c *Cluster) AwaitField(name, path, want string) {
	c.t.Helper()
	c.Eventually(func() error {
		live := cmp.Or(c.Get(name), &unstructured.Unstructured{})
		value, _ := object.MustParsePath(path).Read(live)
		if value != want {
			return fmt.Errorf("%s of %s is %q, not %q", path, c.Expand(name), value, want)
		}
		return nil
	})
}

// Await waits until an object exists.
func (c *Cluster) Await(name string) {
	c.t.Helper()
	c.Eventually(func() error {
		if c.Get(name) == nil {
			return fmt.Errorf("%s does not exist", c.Expand(name))
		}
		return nil
	})
}
