package lifecycle

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

func FuzzImportID(f *testing.F) {
	for _, seed := range [][2]string{{"edge", "shop/web"}, {"a:b", "web"}, {"", "ClusterRole/system:basic-user"}, {"edge", "a/b/c"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, cluster, name string) {
		if head, _, _ := strings.Cut(name, "/"); strings.Contains(head, ":") || strings.Contains(cluster, "/") {
			return
		}
		for id, want := range map[string]types.String{name: types.StringNull(), cluster + ":" + name: types.StringValue(cluster)} {
			got, rest := splitImportID(id)
			require.Equal(t, want, got)
			require.Equal(t, name, rest)
		}
		if namespace, short, err := attr.SplitNamespacedName(name); err == nil {
			require.Contains(t, []string{name, attr.DefaultNamespace + "/" + name}, namespace+"/"+short)
			require.NotRegexp(t, `^$|[/:%?\s]`, namespace)
			require.NotRegexp(t, `^$|[/:%?\s]`, short)
		}
	})
}
