package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestText(t *testing.T) {
	var r Redactor
	r.Add(&unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"name": "shop", "labels": map[string]any{"app": "shop"}},
		"spec": map[string]any{
			"image": "nginx:1", "secretName": "database", "word": "port", "pin": int64(123456),
			"quoted": `pa"ss<word`, "lines": "first: line\nsecond: line\n",
		},
	}})
	for text, want := range map[string]string{
		"shop cannot pull nginx:1 or read database": "shop cannot pull nginx:1 or read database",
		"port is not supported":                     "(hidden) is not supported",
		"pin 123456":                                "pin (hidden)",
		`"pa\"ss<word" "pa\"ss\u003cword"`:          `"(hidden)" "(hidden)"`,
		"cGEic3M8d29yZA==":                          "(hidden)",
		"near second: line":                         "near (hidden)",
	} {
		require.Equal(t, want, r.Redact(text))
	}
}

func TestAddConfidentialHidesNamesAndDecodedData(t *testing.T) {
	var r Redactor
	r.AddSensitiveObject(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"metadata":   map[string]any{"name": "shop"},
		"data":       map[string]any{"password": "aHVudGVyMg=="},
		"stringData": map[string]any{"userName": "robot"},
	}})
	require.Equal(t, "Secret shop: (hidden) (hidden)", r.Redact("Secret shop: robot hunter2"))
}

func TestTexts(t *testing.T) {
	value := []any{"a", int64(1), 0.5, true, nil, map[string]any{"key": "b"}}
	require.Equal(t, []string{"a", "1", "0.5", "b"}, Strings(value))
}

func TestRejection(t *testing.T) {
	path := field.NewPath("spec", "a")
	err := apierrors.NewInvalid(schema.GroupKind{Kind: "Thing"}, "t", field.ErrorList{
		field.Invalid(path, `x": y`, "too short"),
		field.Invalid(path, map[string]any{"env": []string{"}: x"}}, "field is immutable"),
		field.Invalid(path, 12, "too small"),
		field.NotSupported(path, "x", []string{"A"}),
		field.Duplicate(path, "x"),
		field.Forbidden(path, "spec is immutable\n- old\n+ new"),
	})
	require.Equal(t, []string{
		"spec.a: Invalid value (hidden): too short",
		"spec.a: Invalid value (hidden): field is immutable",
		"spec.a: Invalid value (hidden): too small",
		`spec.a: Unsupported value (hidden): supported values: "A"`,
		"spec.a: Duplicate value (hidden)",
		"spec.a: Forbidden: spec is immutable",
	}, strings.Split(APIError(err), "; "))

	err = apierrors.NewBadRequest("failed to create typed patch object (a/b; /v1, Kind=Pod): " +
		".spec.a: expected string, got &value.valueUnstructured{Value:12}")
	require.Equal(t, ".spec.a: expected string", APIError(err))
}

func TestValuesThatTouchAreAllHidden(t *testing.T) {
	var r Redactor
	for _, value := range []string{"first-second", "second-third", "pass"} {
		r.AddValue(value)
	}
	require.Equal(t, "(hidden)", r.Redact("first-second-third"))
	require.Equal(t, "(hidden)(hidden) passing", r.Redact("first-secondpass passing"))
	require.Equal(t, "(hidden)(hidden)", r.Redact("passpass"))
}
