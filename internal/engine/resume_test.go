package engine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestKinshipOf(t *testing.T) {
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
		want              kinship
	}{
		"the same":           {shop, shop, sameResource},
		"half":               {shop, "Secret/n/a Secret/n/b Secret/n/e", sameResource},
		"less than half":     {shop, "Namespace/n Secret/n/a", overlapping},
		"only the Namespace": {shop, "Namespace/n Secret/n/other", unrelated},
		"a Namespace alone":  {"Namespace/n", shop, sameResource},
		"by a wildcard":      {"Secret/n/*", "Secret/n/a", sameResource},
	} {
		require.Equal(t, test.want, kinshipOf(ids(test.earlier), ids(test.declared)), name)
	}
}
