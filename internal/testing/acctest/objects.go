package acctest

import (
	"encoding/json"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Ref resolves a name such as ConfigMap/settings or ConfigMap/other/settings. The namespace defaults
// to the test's.
func (c *Cluster) Ref(name string) kube.Ref {
	c.t.Helper()
	ref, err := c.find(name)
	require.NoError(c.t, err)
	return ref
}

func (c *Cluster) find(name string) (kube.Ref, error) {
	id, err := object.ParseID(c.Expand(name))
	if err != nil {
		return kube.Ref{}, err
	}
	if id.Namespace == "" {
		id.Namespace = c.Namespace
	}
	resource, err := c.Client.FindKind(c.context(), id.GroupKind())
	return resource.At(id.Namespace, id.Name), err
}

// Get returns an object, or nil if it does not exist.
func (c *Cluster) Get(name string) *unstructured.Unstructured {
	c.t.Helper()
	ref, err := c.find(name)
	if kube.IsNotServed(err) {
		return nil
	}
	require.NoError(c.t, err)
	live, err := c.Client.Get(c.context(), ref)
	require.NoError(c.t, err)
	return live
}

// GetPath returns the object at an API path, or nil if it does not exist.
func (c *Cluster) GetPath(path string) *unstructured.Unstructured {
	c.t.Helper()
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.Config))
	require.NoError(c.t, err)
	live := &unstructured.Unstructured{}
	err = client.Get().AbsPath(path).Do(c.context()).Into(live)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(c.t, err)
	return live
}

// Field returns a field of an object that must exist, as text. A Secret's data is decoded.
func (c *Cluster) Field(name, path string) string {
	c.t.Helper()
	live := c.Get(name)
	require.NotNil(c.t, live, "%s does not exist", name)
	value, err := object.MustParsePath(path).Read(live)
	require.NoError(c.t, err)
	return value
}

// UID returns the UID of an object that must exist.
func (c *Cluster) UID(name string) string {
	c.t.Helper()
	return c.Field(name, ".metadata.uid")
}

// List returns the objects of a kind in the test's namespace.
func (c *Cluster) List(kind, labelSelector string) []*unstructured.Unstructured {
	c.t.Helper()
	query := kube.ListOptions{Namespace: c.Namespace, LabelSelector: labelSelector}
	list, err := c.Client.List(c.context(), c.Ref(kind+"/any").Resource, query)
	require.NoError(c.t, err)
	return list.Items
}

func (c *Cluster) parse(text string) map[string]any {
	c.t.Helper()
	var content map[string]any
	require.NoError(c.t, yaml.Unmarshal([]byte(c.Expand(text)), &content))
	return content
}

// Create creates an object from YAML, and deletes it when the test ends.
func (c *Cluster) Create(text string) {
	c.t.Helper()
	c.DeleteOnCleanup(c.create(text).String())
}

func (c *Cluster) create(text string) object.ID {
	c.t.Helper()
	u := &unstructured.Unstructured{Object: c.parse(text)}
	var ref kube.Ref
	// The object's CRD may not be established yet.
	c.Eventually(func() (err error) {
		ref, err = c.find(object.IDOf(u).String())
		if err != nil {
			return err
		}
		ref.Version = u.GroupVersionKind().Version
		_, err = c.Client.Create(c.context(), ref, u.Object, kube.WriteOptions{FieldManager: ExternalManager})
		return err
	})
	return ref.ID()
}

// DeleteOnCleanup deletes an object, if it exists, when the test ends.
func (c *Cluster) DeleteOnCleanup(name string) {
	if !c.disposable {
		c.t.Cleanup(func() { c.Delete(name) })
	}
}

// Edit applies a merge patch, written as YAML, to an object.
func (c *Cluster) Edit(name, patch string) {
	c.t.Helper()
	c.EditWith(name, c.parse(patch))
}

// EditWith applies a merge patch to an object.
func (c *Cluster) EditWith(name string, patch map[string]any) {
	c.t.Helper()
	_, err := c.Client.MergePatch(c.context(), c.Ref(name), patch, kube.WriteOptions{FieldManager: ExternalManager})
	require.NoError(c.t, err)
}

// EditStatus merges YAML into an object's status subresource.
func (c *Cluster) EditStatus(name, status string) {
	c.t.Helper()
	ref := c.Ref(name)
	patch, err := json.Marshal(map[string]any{"status": c.parse(status)})
	require.NoError(c.t, err)
	_, err = dynamic.NewForConfigOrDie(c.Config).
		Resource(ref.GroupVersion().WithResource(ref.Plural)).
		Namespace(ref.Namespace).
		Patch(c.context(), ref.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	require.NoError(c.t, err)
}

// Delete deletes an object if it exists, and does not wait.
func (c *Cluster) Delete(name string) {
	c.t.Helper()
	require.NoError(c.t, c.delete(name))
}

func (c *Cluster) delete(name string) error {
	ref, err := c.find(name)
	if kube.IsNotServed(err) {
		return nil
	}
	if err != nil {
		return err
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	_, err = c.Client.Delete(c.context(), ref, options)
	return err
}
