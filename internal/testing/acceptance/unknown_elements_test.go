package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// A variable is unknown during validation, and another resource's output during the plan too.
func TestListElementsMayBeUnknown(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("inputs.tf", `
		variable "ignore" { default = { path = ".metadata.labels" } }
		variable "registry" { default = { url = "oci://registry.test" } }
		resource "terraform_data" "set" { input = { name = "key", value = "late" } }
		data "kubewright_helm_template" "app" {
		  name  = "app"
		  chart = "./app"
		  set   = [terraform_data.set.output]
		}`)
	w.ProviderWith("registries = [var.registry]")
	w.Chart(acctest.NewChart("1.0.0", acctest.ConfigMap("settings", "{{ .Values.key }}")))
	w.Release("app", "chart = \"./app\"\nignore_fields = [var.ignore]\nset = [terraform_data.set.output]")
	w.Apply()
	require.Equal(t, "late", w.Field("ConfigMap/settings", ".data.key"))

	w.Release("app", "chart = \"./app\"\nignore_fields = [merge(var.ignore, { path = null })]")
	w.PlanFails().Has("ignore_fields[0].path")
}
