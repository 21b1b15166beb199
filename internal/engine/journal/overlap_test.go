package journal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestOverlapOf(t *testing.T) {
	ids := func(names string) (ids []object.ID) {
		for name := range strings.FieldsSeq(names) {
			id, err := object.ParseID(name)
			require.NoError(t, err)
			ids = append(ids, id)
		}
		return ids
	}
	const shop = "Namespace/n Secret/n/a Secret/n/b Secret/n/c Secret/n/d"
	for name, test := range map[string]struct {
		earlier, declared string
		want              Overlap
	}{
		"the same":           {shop, shop, SameResource},
		"half":               {shop, "Secret/n/a Secret/n/b Secret/n/e", SameResource},
		"less than half":     {shop, "Namespace/n Secret/n/a", Partial},
		"only the Namespace": {shop, "Namespace/n Secret/n/other", Unrelated},
		"a Namespace alone":  {"Namespace/n", shop, SameResource},
		"by a wildcard":      {"Secret/n/*", "Secret/n/a", SameResource},
	} {
		require.Equal(t, test.want, overlapOf(ids(test.earlier), ids(test.declared)), name)
	}
}
