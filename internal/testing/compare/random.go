package compare

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"

	yamlv4 "go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property"
)

//go:embed random_bases.yaml
var randomBases []byte

const (
	randomVersions = 2
	// mutationsPerVersion is the number of changes that are tried on each object.
	mutationsPerVersion = 20
	customObjects       = 10
)

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// writeRandomInput writes an input of random objects to dir. It leaves objects on the server.
func writeRandomInput(ctx context.Context, s *server, dir string, format Format, seed int) (Input, error) {
	var bases []map[string]any
	if err := yaml.Unmarshal(randomBases, &bases); err != nil {
		return Input{}, err
	}
	documents := make([][]any, randomVersions)
	for i, base := range bases {
		m := mutator{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(i)))}
		versions, err := randomObjects(ctx, s, m, format, &unstructured.Unstructured{Object: base})
		if err != nil {
			return Input{}, err
		}
		for n, objects := range versions {
			for _, u := range objects {
				documents[n] = append(documents[n], u.Object)
			}
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		return Input{}, err
	}
	for n := range documents {
		values := property.Value(3).Filter(survivesKubectl)
		if format == Chart && n > 0 {
			values = values.Filter(hasNoNull) // Helm's upgrade deletes null fields, and ours keeps them on purpose.
		}
		for i := range customObjects {
			value := values.Example((seed*randomVersions+n)*customObjects + i)
			documents[n] = append(documents[n], widget(i, value))
		}
		if err := writeVersion(dir, fmt.Sprintf("%d.0.0", n+1), format, documents[n]); err != nil {
			return Input{}, err
		}
	}
	return readInput(dir)
}

// survivesKubectl reports whether a value reaches the server unchanged. Server-side apply reads kubectl's
// JSON as YAML, which refuses or alters some control characters.
func survivesKubectl(value any) bool {
	sent, _ := json.Marshal(value) // It holds only JSON's types.
	read, err := yaml.YAMLToJSON(sent)
	return err == nil && bytes.Equal(sent, read)
}

func hasNoNull(value any) bool {
	leaves := fields{}
	leaves.add("", value)
	return !slices.Contains(slices.Collect(maps.Values(leaves)), any(null))
}

func widget(number int, value any) map[string]any {
	return map[string]any{
		"apiVersion": "example.com/v1",
		"kind":       "Widget",
		"metadata":   map[string]any{"name": fmt.Sprint("random-", number)},
		"spec":       map[string]any{"value": value},
	}
}

func writeVersion(dir, version string, format Format, documents []any) error {
	var objects strings.Builder
	for _, document := range documents {
		text, err := yamlv4.Marshal(document)
		if err != nil {
			return err
		}
		fmt.Fprintf(&objects, "---\n%s", text)
	}
	files := map[string]string{"crd.yaml": widgetCRD, "objects.yaml": objects.String()}
	if format == Chart {
		files = map[string]string{
			"Chart.yaml":    "apiVersion: v2\nname: random\nversion: " + version + "\n",
			"crds/crd.yaml": widgetCRD,
			// The objects are in a plain file, because their text may look like a template.
			"objects.yaml":           objects.String(),
			"templates/objects.yaml": `{{ .Files.Get "objects.yaml" }}`,
		}
	}
	return writeFiles(dir+"/"+version, files)
}

// randomObjects returns, for each version, the objects that grow from one base.
func randomObjects(
	ctx context.Context, s *server, m mutator, format Format, base *unstructured.Unstructured,
) ([][]*unstructured.Unstructured, error) {
	typed, err := scheme.Scheme.New(base.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	resource, _ := meta.UnsafeGuessKindToResource(base.GroupVersionKind())
	w := writer{client: s.client.Resource(resource).Namespace(namespace), format: format, typed: typed}
	ordinary, err := evolve(ctx, w, m, renamed(base, "random"))
	if err != nil {
		return nil, err
	}
	versions := make([][]*unstructured.Unstructured, len(ordinary))
	if format == Chart {
		versions, err = irregularObjects(ctx, w, m, ordinary)
		if err != nil {
			return nil, err
		}
	}
	for n, u := range ordinary {
		versions[n] = append(versions[n], u)
	}
	return versions, nil
}

// evolve returns the versions of one object. It keeps each mutation that the server accepts in a dry run,
// so it needs no rules of its own about which objects are valid and which fields can change.
func evolve(
	ctx context.Context, w writer, m mutator, current *unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	var versions []*unstructured.Unstructured
	for range randomVersions {
		for range mutationsPerVersion {
			candidate := current.DeepCopy()
			m.mutate(candidate.Object, reflect.TypeOf(w.typed))
			if w.accepts(ctx, candidate) {
				current = candidate
			}
		}
		live, err := w.write(ctx, current, nil)
		if err != nil {
			return nil, err
		}
		w.last, w.live = current, live
		versions = append(versions, current)
	}
	return versions, nil
}

// writer sends the requests that helm or kubectl would send for one object.
type writer struct {
	client dynamic.ResourceInterface
	format Format
	// typed is an empty object of the Go type, whose tags say how lists are merged.
	typed any
	// last is the version that was written last, and live is what the server made of it.
	last, live *unstructured.Unstructured
}

func (w *writer) accepts(ctx context.Context, u *unstructured.Unstructured) bool {
	_, err := w.write(ctx, u, []string{metav1.DryRunAll})
	return err == nil
}

func (w *writer) write(
	ctx context.Context, u *unstructured.Unstructured, dryRun []string,
) (*unstructured.Unstructured, error) {
	const strict = metav1.FieldValidationStrict
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: "compare", FieldValidation: strict}
	switch {
	case w.format != Chart:
		return w.client.Patch(ctx, u.GetName(), types.ApplyPatchType, encode(u), options)
	case w.live == nil:
		return w.client.Create(ctx, u, metav1.CreateOptions{DryRun: dryRun, FieldValidation: strict})
	}
	tags, err := strategicpatch.NewPatchMetaFromStruct(w.typed)
	if err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(encode(w.last), encode(u), encode(w.live), tags, true)
	if err != nil {
		return nil, err
	}
	return w.client.Patch(ctx, u.GetName(), types.StrategicMergePatchType, patch, options)
}

func encode(u *unstructured.Unstructured) []byte {
	text, _ := json.Marshal(u.Object) // It holds only JSON's types.
	return text
}
