package object

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &content))
	return content
}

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
	for _, text := range []string{"", "web", "/web", "Pod/", "Pod//web", "Pod./web", "apiVersion=apps/v1,kind=Deployment,name=web", "apps/v1/Deployment/web"} {
		_, err := ParseID(text)
		require.Error(t, err, text)
	}
}

func TestPick(t *testing.T) {
	ids := []ID{
		{Kind: "Service", Namespace: "a", Name: "web"}, {Group: "knative.dev", Kind: "Service", Namespace: "a", Name: "web"},
		{Group: "apps", Kind: "Deployment", Namespace: "a", Name: "web"},
	}
	for text, want := range map[string]string{
		"deployment/web":          "Deployment.apps/a/web",
		"Service/a/web":           "Service/a/web",
		"Service.knative.dev/web": "Service.knative.dev/a/web",
		"Service/web":             "could be any of",
		"Deployment/b/web":        "is not one of",
	} {
		name, err := ParseID(text)
		require.NoError(t, err)
		if picked, err := Pick(name, ids); err != nil {
			require.ErrorContains(t, err, want)
		} else {
			require.Equal(t, want, picked.String())
		}
	}
}

func TestRead(t *testing.T) {
	u := &unstructured.Unstructured{Object: parse(t, `{m: {a.b/c: dotted}, l: [{k: a, v: 1}, {k: b, v: false}]}`)}
	for text, want := range map[string]string{
		`.m.a\.b/c`: "dotted", `.m['a.b/c']`: "dotted", `.m["a.b/c"]`: "dotted", `.m['a\.b/c']`: "dotted",
		`.l[?(@.k=="b")].v`: "false", `.l[*].k`: `["a","b"]`, `.l[0]`: `{"k":"a","v":1}`, `.l[5].k`: "", `.m.*`: `["dotted"]`, `.absent.too`: "",
	} {
		value, err := MustParsePath(text).Read(u)
		require.NoError(t, err)
		require.Equal(t, want, value, text)
	}
	_, err := MustParsePath(".data.key").Read(&unstructured.Unstructured{Object: parse(t, `{apiVersion: v1, kind: Secret, data: {key: /w==}}`)})
	require.ErrorIs(t, err, ErrBinary)

	for _, text := range []string{"", ".", "spec", "{.spec}", ".a}{.b", ".a b", ".a.", ".l[", ".l[?(@.k==a)]", `.l[?(@.k="a")]`} {
		_, err := ParsePath(text)
		require.Error(t, err, text)
	}
	for _, text := range []string{"..a", ".l[1:3]", ".l[0,1]", ".l[?(@.v>1)]", ".l[?(0)]", ".l[?(@.ports[0].port==1)]", `.l[?(name=="a")]`} {
		require.Error(t, MustParsePath(text).CheckEditable(), text)
	}
}

func TestCarryAndRemove(t *testing.T) {
	const (
		declared = `{size: 1, gone: 1, l: [{name: a, v: 1}, {name: new, v: 1}]}`
		live     = `{size: 5, theirs: 5, m: {dropped: 5, theirs: 5}, l: [{name: injected, v: 9}, {name: a, v: 5, extra: 5}]}`
	)
	for text, want := range map[string]string{
		".size":                `{size: 5, gone: 1, l: [{name: a, v: 1}, {name: new, v: 1}]}`,
		".gone":                `{size: 1, l: [{name: a, v: 1}, {name: new, v: 1}]}`,
		".m":                   `{size: 1, gone: 1, m: {dropped: 5}, l: [{name: a, v: 1}, {name: new, v: 1}]}`,
		".m.theirs":            declared,
		".theirs":              declared,
		".l[0].v":              `{size: 1, gone: 1, l: [{name: a, v: 5}, {name: new, v: 1}]}`,
		".l[*].extra":          `{size: 1, gone: 1, l: [{name: a, v: 1, extra: 5}, {name: new, v: 1}]}`,
		`.l[?(@.name=="a")].*`: `{size: 1, gone: 1, l: [{name: a, v: 5, extra: 5}, {name: new, v: 1}]}`,
	} {
		content := parse(t, declared)
		MustParsePath(text).Carry(parse(t, live), parse(t, `{m: {dropped: 5}}`), content)
		require.Equal(t, parse(t, want), content, text)
	}
	content := parse(t, declared)
	MustParsePath(`.l[?(@.name!="a")].v`).Remove(content)
	require.Equal(t, parse(t, `{size: 1, gone: 1, l: [{name: a, v: 1}, {name: new}]}`), content)
}

func TestNormalizeKeepsWhatIsDeclared(t *testing.T) {
	for text, want := range map[string]string{
		`{apiVersion: v1, kind: Service, metadata: {uid: a, labels: {}}, spec: {clusterIP: "", a: false, b: 0, c: {}, d: null}, status: {a: 1}}`: `
			{apiVersion: v1, kind: Service, metadata: {}, spec: {a: false, b: 0, c: {}}}`,
		`{apiVersion: a.test/v1, kind: Secret, stringData: {a: b}, list: [null], status: {a: 1}}`: `
			{apiVersion: a.test/v1, kind: Secret, stringData: {a: b}, list: [null], status: {a: 1}}`,
	} {
		u := &unstructured.Unstructured{Object: parse(t, text)}
		Normalize(u)
		require.Equal(t, parse(t, want[4:]), u.Object)
	}
}
