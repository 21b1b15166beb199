package journal

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func TestFind(t *testing.T) {
	const labelled = "?labelSelector=kubewright.io/owner&limit=500"
	client := kubetest.Responses{
		"/api/v1":                              kubetest.Discovery("Pod"),
		"/api/v1/namespaces/n/pods/a":          kubetest.Object(t, "Pod/n/a"),
		"/api/v1/namespaces/n/pods/denied":     http.StatusForbidden,
		"/api/v1/namespaces/n/pods/broken":     http.StatusBadRequest,
		"/api/v1/namespaces/n/pods" + labelled: kubetest.ListOf(kubetest.Object(t, "Pod/n/b")),
		"/api/v1/pods" + labelled:              kubetest.ListOf(kubetest.Object(t, "Pod/m/c")),
	}.Client(t)
	find := func(entry string) (names []string, err error) {
		found, err := Find(t.Context(), client, object.IDOf(kubetest.Object(t, entry)))
		for _, live := range found {
			names = append(names, live.GetName())
		}
		return names, err
	}
	for entry, want := range map[string][]string{
		"Pod/n/a":                {"a"},
		"Pod/n/*":                {"b"},
		"Pod/*/*":                {"c"},
		"Pod/n/missing":          nil,
		"Pod/n/denied":           nil,
		"Widget.example.com/n/a": nil,
	} {
		names, err := find(entry)
		require.NoError(t, err, entry)
		require.Equal(t, want, names, entry)
	}
	_, err := find("Pod/n/broken")
	require.ErrorContains(t, err, "looking for Pod/n/broken")
}
