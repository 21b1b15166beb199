package ssa

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func TestAsStored(t *testing.T) {
	const crd = "CustomResourceDefinition.apiextensions.k8s.io/a "
	const apiService = "APIService.apiregistration.k8s.io/a "
	for _, test := range []struct {
		manifest, path string
		want           any
	}{
		{"Pod/a spec: {overhead: {cpu: 0.5}}", "spec.overhead.cpu", "500m"},
		{"Pod/a spec: {hostPID: false}", "spec.hostPID", nil},
		{"Pod/a spec: {hostUsers: false}", "spec.hostUsers", false},
		{"Pod/a spec: malformed", "kind", nil},
		{"Pod.example.com/a", "kind", nil},
		{crd + "spec: {preserveUnknownFields: false}", "spec.preserveUnknownFields", nil},
		{crd + "spec: {conversion: {}}", "spec.conversion", map[string]any{"strategy": ""}},
		{apiService + "spec: {insecureSkipTLSVerify: false}", "spec.insecureSkipTLSVerify", nil},
		{apiService + "metadata: {labels: {a: ''}}", "metadata.labels.a", ""},
	} {
		stored := AsStored(kubetest.Object(t, test.manifest))
		assert.Equal(t, test.want, object.Field(stored, strings.Split(test.path, ".")...), test.manifest)
	}
}

func TestAsStoredKnowsWhichZeroValuesOfACRDAreOmitted(t *testing.T) {
	const schema = "schema.openAPIV3Schema."
	crd := kubetest.Object(t, `CustomResourceDefinition.apiextensions.k8s.io/a spec: {group: g, versions: [{name: v1}, {
		name: v2, served: false, deprecated: false, subresources: {status: {}},
		schema: {openAPIV3Schema: {type: object, description: '', required: [], properties: {
			any: {},
			list: {type: array, minItems: 0, items: {type: object, nullable: false, default: {a: false}}},
			map: {additionalProperties: {enum: [a, ''], uniqueItems: false}}
		}}}
	}]}`)
	assert.Equal(t, crd.Object, fieldtree.Salt("").Build(crd.Object, AsStored(crd), fieldtree.ShowAll).JSON())
	versions := object.Maps(AsStored(crd), "spec", "versions")
	require.Len(t, versions, 2)
	for path, want := range map[string]any{
		"served":                                                   false,
		"deprecated":                                               nil,
		"subresources.status":                                      map[string]any{},
		schema + "description":                                     nil,
		schema + "required":                                        nil,
		schema + "properties.any":                                  map[string]any{},
		schema + "properties.list.minItems":                        int64(0),
		schema + "properties.list.items.nullable":                  nil,
		schema + "properties.list.items.default.a":                 false,
		schema + "properties.map.additionalProperties.enum":        []any{"a", ""},
		schema + "properties.map.additionalProperties.uniqueItems": nil,
	} {
		assert.Equal(t, want, object.Field(versions[1], strings.Split(path, ".")...), path)
	}
}
