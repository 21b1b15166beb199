package openyurt

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// editedChild returns a child whose replicas and image were last written by the editor.
func editedChild(editor string, replicas int, image string) *unstructured.Unstructured {
	child := childAt("east", "r1")
	object.Merge(child.Object, ParseYAML(fmt.Sprintf(`
metadata:
  managedFields:
  - {manager: yurt-manager, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:selector": {}}}}
  - manager: %s
    operation: Update
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:replicas: {}
        f:template: {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:image": {}}}}}
spec:
  replicas: %d
  template: {spec: {containers: [{name: app, image: %q}, {name: sidecar, image: injected}]}}`,
		editor, replicas, image)))
	return child
}

func TestFindEdits(t *testing.T) {
	for name, tc := range map[string]struct {
		child *unstructured.Unstructured
		want  string
	}{
		"the pool's own values": {editedChild("kubectl", 2, "app:2"), ""},
		"scaled by a user":      {editedChild("kubectl", 5, "app:2"), ": .spec.replicas was changed by kubectl"},
		"image set by a user":   {editedChild("kubectl", 2, "app:1"), ".image was changed by kubectl"},
		"autoscaled":            {editedChild("kube-controller-manager", 5, "app:2"), ""},
		"not yet updated":       {editedChild("yurt-manager", 5, "app:1"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			findings := texts(web(tunedPlacement()).findEdits(tc.child))
			if tc.want == "" {
				require.Empty(t, findings)
				return
			}
			require.Len(t, findings, 1)
			require.Contains(t, findings[0], tc.want)
		})
	}
}

func TestAnEmptySpecHasNoEdits(t *testing.T) {
	require.Empty(t, (&Workload{}).findEdits(editedChild("kubectl", 5, "app:1")))
}
