package object

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestSchemaLosses(t *testing.T) {
	crd := func(versions string) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte("spec: {versions: ["+versions+"]}"), &u.Object))
		return u
	}
	v1 := func(spec string) string {
		return "{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: " + spec + "}}}}"
	}
	const (
		a    = "{properties: {a: {type: string}}}"
		ab   = "{properties: {a: {type: string}, b: {type: integer}}}"
		open = "{x-kubernetes-preserve-unknown-fields: true}"
	)
	for name, test := range map[string]struct{ current, next, lost string }{
		"the same":            {v1(a), v1(a), ""},
		"a new field":         {v1(a), v1(ab), ""},
		"a new version":       {v1(a), v1(a) + ", {name: v2}", ""},
		"a field":             {v1(ab), v1(a), ".spec.b in v1"},
		"a field in a list":   {v1("{items: " + ab + "}"), v1("{items: " + a + "}"), ".spec[*].b in v1"},
		"a field in a map":    {v1("{additionalProperties: " + ab + "}"), v1("{additionalProperties: " + a + "}"), ".spec.*.b in v1"},
		"a type":              {v1(a), v1("{properties: {a: {type: integer}}}"), ".spec.a in v1"},
		"a value":             {v1("{enum: [a, b]}"), v1("{enum: [a]}"), "values of .spec in v1"},
		"a new value":         {v1("{enum: [a]}"), v1("{enum: [a, b]}"), ""},
		"a wider type":        {v1("{type: integer}"), v1("{type: number}"), ""},
		"into a map":          {v1(a), v1("{additionalProperties: {type: string}}"), ""},
		"into unknown fields": {v1(ab), v1(open), ""},
		"unknown fields":      {v1(open), v1(ab), ".spec.* in v1"},
		"a version":           {v1(a) + ", {name: v2}", v1(a), "version v2"},
		"a version unserved":  {v1(a), strings.Replace(v1(a), "true", "false", 1), "version v1"},
	} {
		require.Equal(t, test.lost, strings.Join(SchemaLosses(crd(test.current), crd(test.next)), ", "), name)
	}
}

func TestOlderReleaseOfACRDIsALoss(t *testing.T) {
	marked := func(key, release string) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		u.SetAnnotations(map[string]string{key: release})
		return u
	}
	const bundle, generator = "gateway.networking.k8s.io/bundle-version", "controller-gen.kubebuilder.io/version"
	require.Equal(t, []string{"the schema of version v1.10.0"}, SchemaLosses(marked(bundle, "v1.10.0"), marked(bundle, "v1.4.0")))
	require.Empty(t, SchemaLosses(marked(bundle, "v1.4.0"), marked(bundle, "v1.10.0")))
	require.Empty(t, SchemaLosses(marked(bundle, "v1.4.0"), marked(bundle, "v0.0.0-dev")))
	loose, strict := marked(bundle, "v1.4.0"), marked(bundle, "v1.10.0")
	for u, schema := range map[*unstructured.Unstructured]string{loose: "{}", strict: "{enum: [a]}"} {
		require.NoError(t, yaml.Unmarshal([]byte("spec: {versions: [{name: v1, schema: {openAPIV3Schema: "+schema+"}}]}"), &u.Object))
	}
	require.Empty(t, SchemaLosses(loose, strict))
	require.Empty(t, SchemaLosses(marked(generator, "v0.19.0"), marked(generator, "v0.16.0")))
}
