package helm

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func objectFrom(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	documents, err := rendered.NewDecoder().Decode("test", text)
	require.NoError(t, err)
	return documents[0].Object
}

func TestDeclaredObjectsBelongToTheRelease(t *testing.T) {
	r := Release{Namespace: "shop", Name: "web"}
	const emptyAnnotations = "{apiVersion: v1, kind: A, metadata: {name: a, annotations: }}"
	declaration, err := Spec{Release: r}.declareManifest(emptyAnnotations, engine.Policy{})
	require.NoError(t, err)
	declared := declaration.Objects[0].Object
	require.Equal(t, "Helm", declared.GetLabels()[managedByLabel])
	require.Equal(t, "shop/web", ownership.ReleaseOf(declared))
	require.True(t, declaration.CoManager.Assigns(declared))
	require.False(t, coManager{Release{Namespace: "other", Name: "web"}}.Assigns(declared))
}

func TestObjectsThatAreNeverDeleted(t *testing.T) {
	const kept = "{apiVersion: v1, kind: A, metadata: {name: a, annotations: {helm.sh/resource-policy: ' Keep '}}}"
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}"
	for text, want := range map[string]struct{ inManifest, asHook, asHookWithDataLoss bool }{
		acctest.ConfigMap("a", "1"): {},
		kept:                        {inManifest: true},
		crd:                         {inManifest: true, asHook: true, asHookWithDataLoss: true},
		acctest.PVC("data", "a"):    {asHook: true},
	} {
		u := objectFrom(t, text)
		require.Equal(t, want.inManifest, coManager{}.Keeps(u), text)
		require.Equal(t, want.asHook, hookCoManager{}.Keeps(u), text)
		require.Equal(t, want.asHookWithDataLoss, hookCoManager{allowDataLoss: true}.Keeps(u), text)
	}
}

func TestHooksReplaceOnlyHooksAndTheReleasesObjects(t *testing.T) {
	plain := acctest.ConfigMap("a", "1")
	require.True(t, hookCoManager{}.Assigns(objectFrom(t, acctest.Hook("test", "", plain))))
	require.False(t, hookCoManager{}.Assigns(objectFrom(t, plain)))
}

func TestNamesOfAnyStoredManifestAreRead(t *testing.T) {
	declaration := Release{Namespace: "shop", Name: "web"}.declareNames(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: twice}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: twice, namespace: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: global, namespace: a}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: global, namespace: b}}
---
{apiVersion: v1, kind: Secret, metadata: {name: malformed, labels: [a], annotations: {a: 1}}, data: 1}
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: listed}}]}
---
{apiVersion: batch/v1, kind: Job, metadata: {generateName: nameless-}}
---
not: [yaml
`)
	plan, err := engine.NewPartialPlan(declaration, inventory.Inventory{})
	require.NoError(t, err)
	require.ElementsMatch(t, []object.ID{
		{Kind: "ConfigMap", Namespace: "shop", Name: "twice"},
		{Kind: "Namespace", Name: "global"},
		{Kind: "Secret", Namespace: "shop", Name: "malformed"},
		{Kind: "Service", Namespace: "shop", Name: "listed"},
	}, plan.IDs())
}
