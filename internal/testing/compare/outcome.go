package compare

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// outcome is what one apply left: each object's manifest and its live content, by the object's name.
type outcome struct{ declared, live map[string]map[string]any }

// observe returns the outcome of a step. A chart's manifests come from the stored revision, which has the random
// values that were really drawn.
func (w *workspace) observe(ctx context.Context, s step) (outcome, error) {
	program, args := "helm", []string{"get", "manifest", "--namespace", namespace, "--", s.Name}
	if s.Format != Chart {
		program, args = "kubectl", []string{"create", "--dry-run=client", "--validate=false", "--output", "json"}
		args = append(args, sourceOf(s)...)
	}
	manifests, err := w.run(ctx, program, args...)
	if err != nil {
		return outcome{}, err
	}
	objects, err := w.server.objects(ctx)
	if err != nil {
		return outcome{}, err
	}
	o := outcome{declared: map[string]map[string]any{}, live: map[string]map[string]any{}}
	for _, live := range objects {
		if live.GetDeletionTimestamp() == nil && live.Object["type"] != revisionType {
			strip(live.Unstructured)
			o.live[object.IDOf(live.Unstructured).String()] = live.Object
		}
	}
	return o, o.declare(manifests)
}

// declare adds a stream of YAML or JSON manifests.
func (o outcome) declare(manifests []byte) error {
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifests), 4096)
	for {
		var document json.RawMessage
		var u unstructured.Unstructured
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && len(document) > 0 {
			err = kjson.Unmarshal(document, &u.Object)
		}
		if err != nil {
			return fmt.Errorf("reading the manifests: %w", err)
		}
		o.addManifest(u.Object)
	}
}

// addManifest gives a manifest the namespace and the Secret data that the server does.
func (o outcome) addManifest(content map[string]any) {
	if items, isList := content["items"].([]any); isList && strings.HasSuffix(object.String(content, "kind"), "List") {
		for _, item := range items {
			manifest, _ := item.(map[string]any)
			o.addManifest(manifest)
		}
		return
	}
	if content == nil {
		return
	}
	u := &unstructured.Unstructured{Object: content}
	strip(u)
	id := object.IDOf(u)
	if plain := object.Map(content, "stringData"); id.GroupKind().String() == "Secret" && plain != nil {
		data := map[string]any{}
		maps.Copy(data, object.Map(content, "data"))
		maps.Copy(data, plain)
		content["data"] = data
		delete(content, "stringData")
	}
	u.SetNamespace("")
	if o.live[object.IDOf(u).String()] == nil {
		u.SetNamespace(cmp.Or(id.Namespace, namespace))
	}
	o.declared[object.IDOf(u).String()] = content
}
