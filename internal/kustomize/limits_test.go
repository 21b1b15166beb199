package kustomize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/manifesttest"
)

func TestLimitsOfKustomize(t *testing.T) {
	const resources = "resources: [r.yaml]\n"
	for name, test := range map[string]struct {
		kustomization, file, content string
		want                         error
	}{
		"aliases":       {resources, "r.yaml", manifesttest.AliasBomb(), object.ErrTooLarge},
		"any file name": {"resources: [r.txt]", "r.txt", manifesttest.AliasBomb(), object.ErrTooLarge},
		"after an error": {
			resources, "r.yaml", manifesttest.Thing("b") + "spec: .inf\n---\n" + manifesttest.AliasBomb(),
			object.ErrTooLarge,
		},
		"inline patch": {
			resources + fmt.Sprintf("patches: [{patch: %q}]", manifesttest.AliasBomb()),
			"r.yaml", manifesttest.Head, object.ErrTooLarge,
		},
		"nesting": {resources, "r.yaml", manifesttest.Head + "spec: " + manifesttest.Nested(5000), object.ErrTooDeep},
		"objects": {
			resources, "r.yaml",
			"- &a {apiVersion: v1, kind: A, metadata: {name: a}}\n" + strings.Repeat("- *a\n", object.MaxObjects),
			object.ErrTooManyObjects,
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"kustomization.yaml": test.kustomization, test.file: test.content}
			manifesttest.InFolder(t, files)
			_, err := Build(t.Context(), ".")
			require.ErrorIs(t, err, test.want)
		})
	}
}

func TestABaseIsCountedForEachOverlay(t *testing.T) {
	manifesttest.InFolder(t, map[string]string{
		"kustomization.yaml":      "{resources: [a, absent], components: [b]}",
		"a/kustomization.yaml":    "resources: [../base]",
		"b/kustomization.yaml":    "bases: [../base, ../b]",
		"base/kustomization.yaml": "resources: [r.yaml]",
		"base/r.yaml":             manifesttest.Things(3),
	})
	require.Equal(t, 6, objectCounter{}.count("."))
}

func TestKustomizeReadsAreLimitedTogether(t *testing.T) {
	sources := newSourceReader()
	sources.bytesRead = object.MaxBytes - len("text")
	require.NoError(t, sources.check("a", []byte("text")))
	require.ErrorIs(t, sources.check("b", []byte("text")), object.ErrTooLarge)
}

func TestLimitsOfRemoteFiles(t *testing.T) {
	tooLarge := func(kustomization string) func(*testing.T) {
		return func(t *testing.T) {
			_, err := buildWithServer(t, kustomization)
			require.ErrorIs(t, err, object.ErrTooLarge)
			require.ErrorContains(t, err, "http://127.0.0.1")
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
	t.Run("aliases", tooLarge("resources: ['URL/aliases']"))
	t.Run("patch", tooLarge("patches: [{path: 'URL/aliases'}]"))
	capped.RunFullSize(t, "endless", tooLarge("resources: ['URL/endless']"))
	capped.RunFullSize(t, "redirected", tooLarge("resources: ['URL/moved']"))
	capped.RunFullSize(t, "generator", tooLarge("configMapGenerator: [{name: a, files: ['URL/endless']}]"))
}

func TestFullSizeKustomizations(t *testing.T) {
	build := func(t *testing.T, files map[string]string) error {
		manifesttest.InFolder(t, files)
		_, err := Build(t.Context(), ".")
		return err
	}
	capped.RunFullSize(t, "objects in overlays", func(t *testing.T) {
		err := build(t, map[string]string{
			"kustomization.yaml":      "resources: [a, b]",
			"a/kustomization.yaml":    "{namePrefix: a, resources: [../base]}",
			"b/kustomization.yaml":    "{namePrefix: b, resources: [../base]}",
			"base/kustomization.yaml": "resources: [r.yaml]",
			"base/r.yaml":             manifesttest.Things(object.MaxObjects/2 + 1),
		})
		require.ErrorIs(t, err, object.ErrTooManyObjects)
	})
	capped.RunFullSize(t, "generated from large files", func(t *testing.T) {
		err := build(t, map[string]string{
			"kustomization.yaml": "configMapGenerator: [{name: a, files: [" + strings.Repeat("large, ", 100) + "]}]",
			"large":              strings.Repeat("x", 33<<20),
		})
		require.ErrorIs(t, err, object.ErrTooLarge)
	})
	capped.RunFullSize(t, "a patch that doubles its object", func(t *testing.T) {
		var operations []string
		for i := range 40 {
			operations = append(operations, fmt.Sprintf(`{"op": "copy", "from": "/spec", "path": "/spec/%d"}`, i))
		}
		err := build(t, map[string]string{
			"kustomization.yaml": "{resources: [r.yaml], patches: [{path: p.json, target: {name: a}}]}",
			"r.yaml":             manifesttest.Head + "spec: {a: " + strings.Repeat("x", 1<<20) + "}",
			"p.json":             "[" + strings.Join(operations, ",") + "]",
		})
		require.ErrorIs(t, err, object.ErrLimit)
		require.ErrorContains(t, err, "memory over the limit")
	})
}
