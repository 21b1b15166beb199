package object

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestBreakingChanges(t *testing.T) {
	crd := func(versions string) *unstructured.Unstructured {
		return parseObject(t, "spec: {versions: ["+versions+"]}")
	}
	listOf := func(item string) string { return "{items: " + item + "}" }
	mapOf := func(value string) string { return "{additionalProperties: " + value + "}" }
	v1 := func(spec string) string {
		return "{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: " + spec + "}}}}"
	}
	const (
		a    = "{properties: {a: {type: string}}}"
		ab   = "{properties: {a: {type: string}, b: {type: integer}}}"
		open = "{x-kubernetes-preserve-unknown-fields: true}"
	)
	for name, test := range map[string]struct{ current, next, want string }{
		"unchanged":              {v1(a), v1(a), ""},
		"field added":            {v1(a), v1(ab), ""},
		"field removed":          {v1(ab), v1(a), ".spec.b in v1"},
		"field removed in list":  {v1(listOf(ab)), v1(listOf(a)), ".spec[*].b in v1"},
		"field removed in map":   {v1(mapOf(ab)), v1(mapOf(a)), ".spec.*.b in v1"},
		"type changed":           {v1(a), v1("{properties: {a: {type: integer}}}"), ".spec.a in v1"},
		"type widened":           {v1("{type: integer}"), v1("{type: number}"), ""},
		"enum value added":       {v1("{enum: [a]}"), v1("{enum: [a, b]}"), ""},
		"enum value removed":     {v1("{enum: [a, b]}"), v1("{enum: [a]}"), "values of .spec in v1"},
		"fields become a map":    {v1(a), v1(mapOf("{type: string}")), ""},
		"unknown fields kept":    {v1(ab), v1(open), ""},
		"unknown fields dropped": {v1(open), v1(ab), ".spec.* in v1"},
		"version added":          {v1(a), v1(a) + ", {name: v2}", ""},
		"version removed":        {v1(a) + ", {name: v2}", v1(a), "version v2"},
		"version not served":     {v1(a), strings.Replace(v1(a), "true", "false", 1), "version v1"},
	} {
		require.Equal(t, test.want, strings.Join(BreakingChanges(crd(test.current), crd(test.next)), ", "), name)
	}
}

func TestDowngradeIsABreakingChange(t *testing.T) {
	const (
		bundle    = "gateway.networking.k8s.io/bundle-version"
		generator = "controller-gen.kubebuilder.io/version"
	)
	crd := func(annotation, version, schema string) *unstructured.Unstructured {
		u := parseObject(t, "spec: {versions: [{name: v1, schema: {openAPIV3Schema: "+schema+"}}]}")
		u.SetAnnotations(map[string]string{annotation: version})
		return u
	}
	older := crd(bundle, "v1.4.0", "{}")
	newer := crd(bundle, "v1.10.0", "{}")
	require.Equal(t, []string{"the schema of version v1.10.0"}, BreakingChanges(newer, older))
	require.Empty(t, BreakingChanges(older, newer))
	require.Empty(t, BreakingChanges(older, crd(bundle, "v0.0.0-dev", "{}")))
	require.Empty(t, BreakingChanges(older, crd(bundle, "v1.10.0", "{enum: [a]}")), "an upgrade may narrow an enum")
	require.Empty(t, BreakingChanges(crd(generator, "v0.19.0", "{}"), crd(generator, "v0.16.0", "{}")))
}

func TestParseCRD(t *testing.T) {
	crd, ok := ParseCRD(parseObject(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: a.test
  names: {kind: Widget}
  scope: Namespaced
  versions: [{name: v1, served: true}, {name: v0, served: false}]`))
	require.True(t, ok)
	require.Equal(t, schema.GroupKind{Group: "a.test", Kind: "Widget"}, crd.Kind)
	require.True(t, crd.Namespaced)
	require.Equal(t, []string{"v1"}, crd.Served)

	_, ok = ParseCRD(parseObject(t, "{apiVersion: v1, kind: Pod}"))
	require.False(t, ok)
}
