package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestRejectionOfASecretHidesItsDataEvenWithShowValues(t *testing.T) {
	r := enginetest.New(t)
	r.ShowValues = true
	r.Webhook("secrets", func(u *unstructured.Unstructured) acctest.Admission {
		text := object.SecretData(u)["key"]
		if text != "hunter2" {
			return acctest.Admission{}
		}
		return acctest.Admission{Denial: "weak: " + text + " " + object.String(u.Object, "data", "key")}
	})
	r.TryApply(acctest.Secret("s", "hunter2")).FailedWith("weak: (hidden) (hidden)").Lacks("hunter2", "aHVudGVy")
}

func TestWriteOnlyObjectIsWrittenOnlyForANewVersion(t *testing.T) {
	r := enginetest.New(t)
	for _, step := range []struct{ value, version, want string }{
		{"first", "1", "first"},
		{"second", "1", "first"},
		{"second", "2", "second"},
	} {
		declaration := r.Declare(acctest.ConfigMap("c", step.value))
		declaration.Objects[0].WriteOnlyVersion = &step.version
		r.TryApplyDeclaration(declaration).Succeeded()
		require.Equal(t, step.want, r.Field("ConfigMap/c", ".data.key"))
	}
}
