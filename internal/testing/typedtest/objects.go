package typedtest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Fields parses a YAML map.
func Fields(t *testing.T, text string) typed.Fields {
	t.Helper()
	var fields typed.Fields
	require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &fields))
	return typed.ToFields(fields)
}

// Object parses an object, or a part of one, from YAML.
func Object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	return &unstructured.Unstructured{Object: Fields(t, text)}
}

// RequireFields fails the test unless a value encodes to the YAML map in want.
func RequireFields(t *testing.T, want string, got any) {
	t.Helper()
	require.Equal(t, Fields(t, want), typed.ToFields(got))
}

// RequireError fails the test unless the error contains want. If want is empty, the error must be nil.
func RequireError(t *testing.T, want string, err error) {
	t.Helper()
	if want == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, want)
	}
}

// Build returns the content of the objects that a reconciler builds, by kind. It drops null fields, as
// the engine does.
func Build[F, S any](t *testing.T, r typed.Reconciler[F, S], facts F) map[string]typed.Fields {
	t.Helper()
	desired, err := r.Build(facts)
	require.NoError(t, err)
	byKind := map[string]typed.Fields{}
	for _, o := range desired.Objects {
		object.Normalize(o.Object)
		byKind[o.Object.GetKind()] = o.Object.Object
	}
	return byKind
}
