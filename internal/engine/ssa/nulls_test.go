package ssa

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestResolveNulls(t *testing.T) {
	const (
		pod    = "apiVersion: v1, kind: Pod"
		secret = "apiVersion: v1, kind: Secret"
		crd    = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
	)
	for name, test := range map[string]struct{ kind, fields, want string }{
		"a struct's field is unset": {
			pod, "metadata: {labels: null}, spec: {hostPID: null, volumes: [{name: a, emptyDir: null}]}",
			"metadata: {}, spec: {volumes: [{name: a}]}",
		},
		"a map's key is empty": {
			pod, "metadata: {labels: {a: null}}, spec: {nodeSelector: {a: null}, overhead: {cpu: null}}",
			"metadata: {labels: {a: ''}}, spec: {nodeSelector: {a: ''}, overhead: {cpu: '0'}}",
		},
		"in an inlined struct too": {
			pod, "spec: {volumes: [{csi: {volumeAttributes: {a: null}}}]}",
			"spec: {volumes: [{csi: {volumeAttributes: {a: ''}}}]}",
		},
		"a list's item is empty": {
			pod, "spec: {imagePullSecrets: [null], containers: [{args: [null]}]}",
			"spec: {imagePullSecrets: [{}], containers: [{args: ['']}]}",
		},
		"a limit cannot be zero beside a request": {
			pod, "spec: {resources: {limits: {cpu: null, memory: null}, requests: {cpu: 1}}}",
			"spec: {resources: {limits: {memory: '0'}, requests: {cpu: 1}}}",
		},
		"an unknown field has no nulls": {pod, "spec: {a: null, b: {c: null}}", "spec: {b: {}}"},
		"stringData overrides data": {
			secret, "data: {a: null, b: eA==}, stringData: {b: null}", "data: {a: '', b: ''}",
		},
		"a schema's default is free-form": {
			crd, "spec: {versions: [{schema: {openAPIV3Schema: {default: {a: null}, enum: [null], title: null}}}]}",
			"spec: {versions: [{schema: {openAPIV3Schema: {default: {a: null}, enum: [null]}}}]}",
		},
		"a built-in kind without a Go type": {
			"apiVersion: apiregistration.k8s.io/v1, kind: APIService",
			"metadata: {labels: {a: null}}, spec: {service: null}", "metadata: {labels: {a: ''}}, spec: {}",
		},
		"only the metadata of a custom object": {
			"apiVersion: example.com/v1, kind: Widget",
			"metadata: {finalizers: null, labels: {a: null}}, spec: {a: null}",
			"metadata: {labels: {a: ''}}, spec: {a: null}",
		},
	} {
		read := func(fields string) *unstructured.Unstructured {
			u := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte("{"+test.kind+", "+fields+"}"), &u.Object))
			return u
		}
		u := read(test.fields)
		assert.Equal(t, read(test.want), ResolveNulls(u), name)
		assert.Equal(t, read(test.fields), u, name)
	}
}

func TestLocate(t *testing.T) {
	var manifest map[string]any
	const text = "{spec: {a.b/c: {d: 1}, a: {}, list: [{name: x}, {name: y, extra: 1}]}}"
	require.NoError(t, yaml.Unmarshal([]byte(text), &manifest))
	for path, want := range map[string][]string{
		".spec.a.b/c.d":                     {"/spec/a.b~1c/d"},
		".spec[a.b/c].d":                    {"/spec/a.b~1c/d"},
		".spec.list[5].name":                {"/spec/list/0/name", "/spec/list/1/name"},
		`.spec.list[name="]\"",id=1].extra`: {"/spec/list/1/extra"},
		".spec.lists":                       nil,
	} {
		var pointers []string
		for _, found := range locate(manifest, path, "") {
			pointers = append(pointers, found.Pointer)
		}
		assert.Equal(t, want, pointers, path)
	}
}
