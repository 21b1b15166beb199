package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// updateAs changes an object as a field manager would with an update.
func updateAs(t *testing.T, r *enginetest.Resource, manager, name string, edit func(*unstructured.Unstructured)) {
	t.Helper()
	live := r.Get(name)
	edit(live)
	live.SetResourceVersion("")
	live.SetManagedFields(nil)
	delete(live.Object, "status")
	_, err := r.Client.MergePatch(t.Context(), r.Ref(name), live.Object, kube.WriteOptions{FieldManager: manager})
	require.NoError(t, err)
}

func addSidecar(name string) func(*unstructured.Unstructured) {
	return func(u *unstructured.Unstructured) {
		spec := object.Map(u.Object, "spec", "template", "spec")
		sidecar := map[string]any{"name": name, "image": "x", "securityContext": map[string]any{"privileged": true}}
		spec["containers"] = append(spec["containers"].([]any), sidecar)
	}
}

func annotatePods(key string) func(*unstructured.Unstructured) {
	return func(u *unstructured.Unstructured) {
		_ = unstructured.SetNestedField(u.Object, "yes", "spec", "template", "metadata", "annotations", key)
	}
}

func TestUndeclaredFieldsAreRemovedOnlyIfAddedByHand(t *testing.T) {
	r := enginetest.New(t)
	deployment := acctest.Deployment("web", 0, image)
	r.Apply(deployment)
	updateAs(t, r, "kubectl-edit", web, addSidecar("debug"))
	updateAs(t, r, "kubectl-edit", web, annotatePods("by-hand"))
	updateAs(t, r, "kubectl-edit", web, annotatePods("ignored"))
	updateAs(t, r, "kubectl-rollout", web, annotatePods(object.RestartedAtAnnotation))
	updateAs(t, r, "mesh", web, addSidecar("proxy"))
	updateAs(t, r, "reloader", web, annotatePods("reloaded"))
	r.Ignore = ignore(".spec.template.metadata.annotations.ignored")
	r.Apply(deployment)
	require.Equal(t, `["app","debug","proxy"]`, r.Field(web, ".spec.template.spec.containers[*].name"))
	warnings := r.Engine().PreviewUndeclared(t.Context(), r.Inventory, r.Ignore)
	require.Contains(t, warnings[0].Detail, `[?(@.name=="debug")] was added by kubectl-edit`)

	r.RemoveUndeclared = true
	report := r.Apply(deployment).Has(
		`.spec.template.spec.containers[?(@.name=="debug")] was added by kubectl-edit`,
		".spec.template.metadata.annotations.by-hand was added by kubectl-edit",
	)
	require.NotContains(t, report.Changes.String(), "ignored")
	require.Contains(t, report.Changes.String(), "[?(@.name=='debug')].securityContext.privileged: (hidden) -> (none)")
	require.NotContains(t, report.Changes.String(), "proxy")
	require.Equal(t, `["app","proxy"]`, r.Field(web, ".spec.template.spec.containers[*].name"))
	require.JSONEq(t, `{"ignored": "yes", "reloaded": "yes", "kubectl.kubernetes.io/restartedAt": "yes"}`,
		r.Field(web, ".spec.template.metadata.annotations"))
}

func TestWhatAWebhookAddsToAnEditStays(t *testing.T) {
	r := enginetest.New(t)
	r.RemoveUndeclared = true
	r.Apply(acctest.ConfigMap("c", "a"))
	r.Webhook("configmaps", func(u *unstructured.Unstructured) acctest.Admission {
		if u.GetLabels()["by-hand"] == "" {
			return acctest.Admission{}
		}
		return acctest.Admission{Patch: `[{"op": "add", "path": "/metadata/labels/injected", "value": "yes"}]`}
	})
	updateAs(t, r, "kubectl-patch", "ConfigMap/c", func(u *unstructured.Unstructured) {
		object.Map(u.Object, "metadata", "labels")["by-hand"] = "yes"
		object.Map(u.Object, "data")["more"] = "b"
	})
	r.Apply(acctest.ConfigMap("c", "a")).Plans(
		"update ConfigMap/$NS/c",
		"  .data.more: (hidden) -> (none)",
		"  .metadata.labels.by-hand: (hidden) -> (none)",
	)
	require.Equal(t, "yes", r.Field("ConfigMap/c", ".metadata.labels.injected"))
	require.JSONEq(t, `{"key": "a"}`, r.Field("ConfigMap/c", ".data"))
}
