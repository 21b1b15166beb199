package acceptance

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property"
)

func TestAnyValueSurvivesTheCLI(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	values := make([]any, 100)
	for seed := range values {
		values[seed] = property.Value(3).Example(seed)
	}
	w.BlueprintWith("test", "definition = local.widget")
	w.Write("main.tf", fmt.Sprintf(`
		locals {
		  widget = { apiVersion = "$NS.test/v1", kind = "Widget", metadata = { name = "w" }, spec = { values = %s } }
		}
		data "kubewright_object" "live" {
		  api_version = "$NS.test/v1"
		  kind        = "Widget"
		  namespace   = "$NS"
		  name        = "w"
		  depends_on  = [kubewright_blueprint_resource.test]
		}
		output "live" { value = jsonencode(data.kubewright_object.live.object.spec.values) }
		output "decoded" {
		  value = jsonencode(provider::kubewright::manifest_decode(jsonencode(local.widget))[0].spec.values)
		}`, property.HCL(values)))
	w.Apply()

	requireValues := func(where string, text []byte) {
		var got []any
		require.NoError(t, kjson.Unmarshal(text, &got))
		require.Len(t, got, len(values))
		for i, want := range values {
			require.Equal(t, want, got[i], "%s, value %d", where, i)
		}
	}
	requireValues("manifest_decode", []byte(w.Output("decoded")))
	dropNullFields(values)
	stored, err := json.Marshal(object.Field(w.Get(widget).Object, "spec", "values"))
	require.NoError(t, err)
	requireValues("the cluster", stored)
	requireValues("kubewright_object", []byte(w.Output("live")))
}

// dropNullFields removes null fields, as the provider does before it applies an object.
func dropNullFields(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			dropNullFields(field)
			if field == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			dropNullFields(item)
		}
	}
}
