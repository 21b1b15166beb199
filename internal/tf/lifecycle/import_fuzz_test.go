package lifecycle

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

func FuzzImportID(f *testing.F) {
	f.Add("edge", "shop/web")
	f.Add("a:b", "web")
	f.Add("", "ClusterRole/system:basic-user")
	f.Add("edge", "a/b/c")
	f.Fuzz(func(t *testing.T, cluster, name string) {
		head, _, _ := strings.Cut(name, "/")
		if strings.Contains(head, ":") || strings.Contains(cluster, "/") {
			return
		}
		require.Equal(t, importID{types.StringNull(), name}, parseImportID(name))
		require.Equal(t, importID{types.StringValue(cluster), name}, parseImportID(cluster+":"+name))
		namespace, short, err := attr.SplitNamespacedName(name)
		if err == nil {
			require.Contains(t, []string{name, attr.DefaultNamespace + "/" + name}, namespace+"/"+short)
			require.NotRegexp(t, `^$|[/:%?\s]`, namespace)
			require.NotRegexp(t, `^$|[/:%?\s]`, short)
		}
	})
}
