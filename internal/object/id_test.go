package object

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseID(t *testing.T) {
	for text, want := range map[string]ID{
		"Namespace/a":                   {Kind: "Namespace", Name: "a"},
		"Deployment.apps/shop/web":      {Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"},
		"Role.rbac.k8s.io/system:a.b,c": {Group: "rbac.k8s.io", Kind: "Role", Name: "system:a.b,c"},
	} {
		id, err := ParseID(text)
		require.NoError(t, err)
		require.Equal(t, want, id)
	}
	for _, text := range []string{
		"", "web", "/web", "Pod/", "Pod//web", "Pod./web",
		"apiVersion=apps/v1,kind=Deployment,name=web", "apps/v1/Deployment/web",
	} {
		_, err := ParseID(text)
		require.ErrorContains(t, err, "does not identify an object", text)
	}
}

func TestIDAsJSONKey(t *testing.T) {
	const stored = `{"Deployment.apps/shop/web":1}`
	var decoded map[ID]int
	require.NoError(t, json.Unmarshal([]byte(stored), &decoded))
	require.Equal(t, map[ID]int{{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}: 1}, decoded)
	encoded, err := json.Marshal(decoded)
	require.NoError(t, err)
	require.Equal(t, stored, string(encoded))
}

func TestMatchID(t *testing.T) {
	ids := []ID{
		{Kind: "Service", Namespace: "a", Name: "web"},
		{Group: "knative.dev", Kind: "Service", Namespace: "a", Name: "web"},
		{Group: "apps", Kind: "Deployment", Namespace: "a", Name: "web"},
	}
	for text, want := range map[string]struct{ id, err string }{
		"deployment/web":          {id: "Deployment.apps/a/web"},
		"Service/a/web":           {id: "Service/a/web"},
		"Service.knative.dev/web": {id: "Service.knative.dev/a/web"},
		"Service/web":             {err: "could be any of Service/a/web, Service.knative.dev/a/web:"},
		"Deployment/b/web":        {err: "is not one of"},
	} {
		partial, err := ParseID(text)
		require.NoError(t, err)
		id, err := MatchID(partial, ids)
		if want.err != "" {
			require.ErrorContains(t, err, want.err)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, want.id, id.String())
	}
}

func TestJoinIDs(t *testing.T) {
	require.Equal(t, "none", JoinIDs(nil))
	require.Regexp(t, `^(Pod/a, ){19}Pod/a and 3 more$`, JoinIDs(slices.Repeat([]ID{{Kind: "Pod", Name: "a"}}, 23)))
}
