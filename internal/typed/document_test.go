package typed_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var configMapKind = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}

func TestMainDocumentLayers(t *testing.T) {
	meta := typed.Meta{
		Namespace:   "ns",
		Name:        "a",
		Labels:      map[string]string{"user": "label", "both": "user"},
		Annotations: map[string]string{"user": "annotation"},
		Overrides:   typedtest.Fields(t, "{data: {changed: override, removed: null, added: override}}"),
	}
	document, err := meta.BuildMain(configMapKind, typedtest.Fields(t,
		"{metadata: {labels: {both: built}}, data: {kept: built, changed: built, removed: built}}"))
	require.NoError(t, err)
	object.Normalize(document.Object)
	typedtest.RequireFields(t, `{apiVersion: v1, kind: ConfigMap,
		metadata: {namespace: ns, name: a, labels: {user: label, both: built}, annotations: {user: annotation}},
		data: {kept: built, changed: override, added: override}}`, document.Object.Object)
}

func TestOverridesCannotChangeTheIdentity(t *testing.T) {
	for _, overrides := range []string{
		"{apiVersion: v2}", "{kind: Secret}", "{metadata: {name: b}}", "{metadata: {namespace: b}}",
	} {
		meta := typed.Meta{Name: "a", Overrides: typedtest.Fields(t, overrides)}
		_, err := meta.BuildMain(configMapKind, nil)
		require.ErrorContains(t, err, "overrides: it cannot change which object this is", overrides)
	}
}

func TestDocumentLeavesOutEmptyValues(t *testing.T) {
	spec := typed.Fields{"storageClassName": typed.NilIfZero(""), "volumeMode": typed.NilIfZero("Block")}
	document, err := typed.BuildObject(typed.PVKind, "", "a", typed.Fields{"spec": spec})
	require.NoError(t, err)
	object.Normalize(document.Object)
	typedtest.RequireFields(t,
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {volumeMode: Block}}",
		document.Object.Object)
}

func TestPlainAndAsAreInverses(t *testing.T) {
	toleration := corev1.Toleration{Key: "a", TolerationSeconds: new(int64(5))}
	require.Equal(t, typed.Fields{"key": "a", "tolerationSeconds": int64(5)}, typed.ToFields(toleration))
	require.Equal(t, toleration, typed.FromFields[corev1.Toleration](typed.ToFields(toleration)))
	require.Equal(t, typed.Fields{}, typed.ToFields(nil))
}

func TestLosesDataNamesTheArgumentAndTheWayOut(t *testing.T) {
	err := typed.LosesData("size", "%s would shrink", "a")
	require.EqualError(t, err, "size: a would shrink. To accept the loss, set allow_data_loss = true")
	var argumentErr *engine.ArgumentError
	require.ErrorAs(t, err, &argumentErr)
	require.True(t, argumentErr.LosesData)
}
