package journal

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestJournalStaysSmallAndCoversEveryObject(t *testing.T) {
	for name, test := range map[string]struct {
		objects, namespaces int
		first               string
	}{
		"names":      {100, 1, "ConfigMap/n0/c0"},
		"namespaces": {1000, 100, "ConfigMap/n0/*"},
		"kinds":      {1000, 101, "ConfigMap/*/*"},
	} {
		t.Run(name, func(t *testing.T) {
			var ids []object.ID
			for i := range test.objects {
				namespace := fmt.Sprint("n", i%test.namespaces)
				ids = append(ids, object.ID{Kind: "ConfigMap", Namespace: namespace, Name: fmt.Sprint("c", i)})
			}
			var written Journal
			written.Add(ids...)
			carrier := &unstructured.Unstructured{}
			carrier.SetAnnotations(map[string]string{ownership.JournalAnnotation: written.String()})

			entries := Read(carrier).Objects
			require.Equal(t, test.first, entries[0].String())
			require.LessOrEqual(t, len(entries), maxEntries)
			for _, id := range ids {
				matches := func(entry object.ID) bool { return MatchesAny(entry, []object.ID{id}) }
				require.True(t, slices.ContainsFunc(entries, matches), id)
			}
		})
	}
}
