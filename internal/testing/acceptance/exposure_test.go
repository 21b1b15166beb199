package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestPlanPrintsNoDigestOfASensitiveValue(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("pin.tf", "variable \"pin\" {\ntype = string\nsensitive = true\n}")
	w.Chart(acctest.NewChart("1.0.0", acctest.Deployment("web", 0, image+", env: [{name: PIN, value: {{ quote .Values.pin }} }]")))
	w.Release("test", localChart+`set_sensitive = [{ name = "pin", value = var.pin }]`)
	w.Resource("inline", `definition = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c" }, data = { pin = var.pin } }`)
	plan := func(pin string) string {
		w.Env = []string{"TF_VAR_pin=" + pin}
		_, changes, found := strings.Cut(w.Plan().Text, "will perform the following actions") // Refreshes come in any order.
		require.True(t, found)
		return changes
	}
	require.Equal(t, plan("123456"), plan("654321"))
	w.Apply()
	require.Equal(t, plan("111111"), plan("222222"))
	w.Apply().Has(`"Deployment.apps/$NS/web" = "revision 1" -> "revision 2"`, `"ConfigMap/$NS/c" = "revision 1" -> "revision 2"`)
}

func TestRotatedSecretLeavesNoCopy(t *testing.T) {
	for _, mode := range []string{"adopt", "patch"} {
		t.Run(mode, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Create(acctest.Secret(`s, annotations: {team: shop, backup: "was old-password",
				kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"key": "older-password"}}'}`, "old-password"))
			w.Blueprint("test", fmt.Sprintf("if_exists = %q", mode), acctest.Secret("s", "rotated"))
			w.Apply()
			require.NotContains(t, w.Field("Secret/s", ".metadata"), "password")
			require.Equal(t, "shop", w.Field("Secret/s", ".metadata.annotations.team"))
		})
	}
}

func TestMisspeltIgnoreIsReported(t *testing.T) {
	const ignores = `ignore_fields = [{ path = ".data.pasword" }, { path = ".metadata.name" }, { path = ".metadata.uid" }]`
	forEachType(t, func(_ *testing.T, w *acctest.Workspace, kind string) {
		const warning = "The path .data.pasword in ignore_fields matches nothing"
		declarers[kind](w, `ignore_fields = [{ path = ".data.pasword" }]`)
		w.Apply().Has(warning)
		w.Run(0, "plan").Has(warning)
		declarers[kind](w, ignores)
		w.Plan().Has(warning).Lacks("The path .metadata")
	})
}
