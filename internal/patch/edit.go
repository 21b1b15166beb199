package patch

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

// editJob patches one object in a child process. A JSON patch can double an object with each operation, and kustomize
// sometimes panics with an object in the message.
var editJob = worker.NewJob("patch", editInChild)

func init() { editJob.ServeIfChild() }

// edit is a parsed patch. Only one of its fields is set.
type edit struct {
	Merge      map[string]any
	Operations []map[string]any
}

type editInput struct {
	Edit   edit
	Object map[string]any
}

var errMalformed = errors.New("the patch does not fit the object. Check the types of its fields")

// editInChild never returns a library's error, because those quote the object or the patch.
func editInChild(in editInput, _ http.RoundTripper) (patched map[string]any, err error) {
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	if in.Edit.Merge != nil {
		return merge(in.Object, in.Edit.Merge)
	}
	return applyOperations(in.Object, in.Edit.Operations)
}

// applyOperations applies one operation at a time, so that an error can name it. It uses kustomize's JSON patch library
// directly, because kustomize's own wrapper rounds large integers.
func applyOperations(content map[string]any, operations []map[string]any) (patched map[string]any, _ error) {
	document, err := json.Marshal(content)
	if err != nil {
		return nil, errMalformed
	}
	for i, operation := range operations {
		if document, err = applyOperation(document, operation); err != nil {
			return nil, fmt.Errorf("operation %d (%s %s) fails: %w", i, operation["op"], operation["path"], err)
		}
	}
	if json.Unmarshal(document, &patched) != nil {
		return nil, errMalformed
	}
	return patched, nil
}

func applyOperation(document []byte, operation map[string]any) ([]byte, error) {
	text, marshalErr := json.Marshal([]any{operation})
	patch, decodeErr := jsonpatch.DecodePatch(text)
	if marshalErr != nil || decodeErr != nil {
		return nil, errMalformed
	}
	document, err := patch.Apply(document)
	switch {
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return nil, errors.New("the object has another value there")
	case err != nil:
		return nil, errors.New("the object has no such field or index. In a key, write / as ~1")
	case len(document) > object.MaxBytes:
		return nil, fmt.Errorf("the object's size is %w", object.ErrTooLarge)
	}
	return document, nil
}

// merge applies a strategic merge patch. It returns nil if the patch deletes the object.
func merge(content, patch map[string]any) (merged map[string]any, _ error) {
	patch = withIdentityOf(content, patch)
	kind := yaml.TypeMeta{APIVersion: object.String(content, "apiVersion"), Kind: object.String(content, "kind")}
	unpatched := newMask()
	contentNode, contentErr := yaml.FromMap(unpatched.hide(content, patch, openapi.SchemaForResourceType(kind)))
	patchNode, patchErr := yaml.FromMap(patch)
	if contentErr != nil || patchErr != nil {
		return nil, errMalformed
	}
	nodes, err := patchstrategicmerge.Filter{Patch: patchNode}.Filter([]*yaml.RNode{contentNode})
	if err != nil {
		return nil, explainMerge(err)
	}
	if len(nodes) == 0 || nodes[0].IsNilOrEmpty() {
		return nil, nil
	}
	fields, mapErr := nodes[0].Map()
	text, marshalErr := json.Marshal(fields)
	if mapErr != nil || marshalErr != nil || json.Unmarshal(text, &merged) != nil {
		return nil, errMalformed
	}
	return asMap(unpatched.reveal(merged)), nil
}

// withIdentityOf gives a patch the object's own names. As in kustomize, a merge never renames an object.
func withIdentityOf(content, patch map[string]any) map[string]any {
	metadata := map[string]any{}
	maps.Copy(metadata, object.Map(patch, "metadata"))
	for _, field := range []string{"name", "namespace"} {
		delete(metadata, field)
		if value := object.String(content, "metadata", field); value != "" {
			metadata[field] = value
		}
	}
	patch = maps.Clone(patch)
	patch["apiVersion"] = content["apiVersion"]
	patch["kind"] = content["kind"]
	patch["metadata"] = metadata
	return patch
}

func explainMerge(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "unknown patch strategy"):
		return errors.New("$patch must be delete, replace or merge")
	case strings.Contains(text, "merge key"):
		return errors.New("an item of a list lacks the field by which that list is merged, such as name")
	default:
		return errMalformed
	}
}
