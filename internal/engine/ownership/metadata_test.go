package ownership

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func tracked() *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: map[string]any{}}
	for _, key := range []string{"app", Label, KeepLabel, UnfinishedLabel} {
		SetLabel(u, key, "value")
	}
	annotations := []string{NamesAnnotation, LastWriterAnnotation, AnchorAnnotation, JournalAnnotation}
	for _, key := range append(annotations, "note", heartbeat.Annotation) {
		SetAnnotation(u, key, "value")
	}
	return u
}

func TestTrackingIsRemovedAndNothingElse(t *testing.T) {
	direct := tracked()
	RemoveTracking(direct)
	require.Equal(t, map[string]string{"app": "value"}, direct.GetLabels())
	require.Equal(t, map[string]string{"note": "value"}, direct.GetAnnotations())

	byPath := tracked()
	for _, path := range TrackingPaths {
		path.Remove(byPath.Object)
	}
	require.Equal(t, direct, byPath)
	require.True(t, IsTrackingAnnotation(JournalAnnotation))
	require.False(t, IsTrackingAnnotation("note"))
}

func TestKeepPatchDisownsAnObject(t *testing.T) {
	u := tracked()
	object.Merge(object.Map(u.Object, "metadata"), KeepPatch())
	require.Empty(t, OwnerOf(u))
	require.Empty(t, AnnotationOf(u, AnchorAnnotation))
	require.True(t, IsKept(u))
	require.Equal(t, "value", LabelOf(u, "app"))
}

func TestLiveOf(t *testing.T) {
	u := tracked()
	u.SetUID("1")
	SetAnnotation(u, ReleaseNamespaceAnnotation, "apps")
	require.Equal(t, Live{UID: "1", Owner: "value"}, LiveOf(u))
	SetAnnotation(u, ReleaseNameAnnotation, "web")
	require.Equal(t, Live{UID: "1", Owner: "value", Release: "apps/web"}, LiveOf(u))
}

func TestIDsAreUniqueAndNameAPatchManager(t *testing.T) {
	id := NewID()
	require.NotEqual(t, id, NewID())
	require.True(t, IsID(id))
	require.False(t, IsID(Nobody))
	require.True(t, IsPatchFieldManager(PatchFieldManager(id)))
	require.False(t, IsPatchFieldManager(FieldManager))
	require.False(t, IsPatchFieldManager(SharedFieldManager))
}
