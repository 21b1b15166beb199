package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// A digest of a short secret can be reversed by brute force, so the plan must not depend on the secret's value.
func TestPlanPrintsNoDigestOfASensitiveValue(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("pin.tf", "variable \"pin\" {\ntype = string\nsensitive = true\n}")
	container := image + ", env: [{name: PIN, value: {{ quote .Values.pin }} }]"
	w.Chart(acctest.NewChart("1.0.0", acctest.Deployment("web", 0, container)))
	w.Release("test", localChart+`set_sensitive = [{ name = "pin", value = var.pin }]`)
	w.BlueprintWith("inline", `definition = {
		apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c" }, data = { pin = var.pin }
	}`)
	plannedChanges := func(pin string) string {
		w.Env = []string{"TF_VAR_pin=" + pin}
		// The refresh lines before the changes come in any order.
		_, changes, found := strings.Cut(w.Plan().Text, "will perform the following actions")
		require.True(t, found)
		return changes
	}
	require.Equal(t, plannedChanges("123456"), plannedChanges("654321"))
	w.Apply()
	require.Equal(t, plannedChanges("111111"), plannedChanges("222222"))
	w.Apply().Has(
		`"Deployment.apps/$NS/web" = "revision 1" -> "revision 2"`,
		`"ConfigMap/$NS/c" = "revision 1" -> "revision 2"`,
	)
}

// Every driver must warn of a misspelt path, even in a plan that has no changes.
func TestMisspeltIgnoreIsReported(t *testing.T) {
	const warning = "The path .data.pasword in ignore_fields matches nothing"
	forEachType(t, func(_ *testing.T, w *acctest.Workspace, kind string) {
		declarers[kind](w, `ignore_fields = [
			{ path = ".data.pasword" }, { path = ".metadata.name" }, { path = ".metadata.uid" },
		]`)
		w.Run(0, "apply", "-auto-approve").Has(warning)
		w.Run(0, "plan", "-detailed-exitcode").Has(warning).Lacks("The path .metadata")
	})
}
