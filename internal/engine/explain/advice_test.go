package explain

import (
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAdviceForAMissingNamespace(t *testing.T) {
	o := Object{Declared: &unstructured.Unstructured{}}
	notFound := func(resource string) error {
		return apierrors.NewNotFound(schema.GroupResource{Resource: resource}, "shop")
	}
	require.Contains(t, adviceFor(o, notFound("namespaces")), "add depends_on")
	require.Empty(t, adviceFor(o, notFound("secrets")))
}
