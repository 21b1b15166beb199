package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	claim     = "PersistentVolumeClaim/data"
	web       = "Deployment/web"
	container = ".spec.template.spec.containers[0]"
)

func TestRecreationIsAnUpdateOfTheResource(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Job("x", "one", "suspend: true"))
	w.Run(0, "apply", "-auto-approve")
	uid := w.UID("Job/x")

	w.Blueprint("test", "", acctest.Job("x", "two", "suspend: true"))
	w.Plan("-out", "plan").Has("/$NS/x will be deleted and recreated", "0 to destroy")
	w.Apply("plan")
	require.NotEqual(t, uid, w.UID("Job/x"))
}

func TestTerraformCannotDeleteAPVCUnasked(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.ProviderWith(fmt.Sprintf("clusters = { other = { config_path = %q } }", w.Kubeconfig))
	declare := func(name, arguments string) {
		w.Write("name.tf", fmt.Sprintf(`resource "terraform_data" "name" { input = %q }`, name))
		const variables = "\ntemplate_variables = { name = terraform_data.name.output }\n"
		w.Blueprint("test", noWait+variables+arguments, acctest.PVC("{{ name }}", "a"))
	}
	declare("data", "")
	w.Apply()

	declare("data", `cluster = "other"`)
	w.PlanFails().Has("this would replace the resource by deleting PersistentVolumeClaim/$NS/data", "allow_data_loss")

	// The new name is unknown in the plan, so the apply has to refuse.
	declare("renamed", "")
	w.ApplyFails().Has("this would delete PersistentVolumeClaim/$NS/data")
	require.Empty(t, w.Field(claim, ".metadata.deletionTimestamp"))
}

func TestDestroySparesWhatHoldsKeptObjects(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteOnCleanup("Namespace/$NS-held")
	w.DeleteOnCleanup("CustomResourceDefinition/widgets.$NS.test")
	w.Blueprint("base", "", acctest.Namespace("$NS-held"), acctest.Namespace("$NS-empty"),
		acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	kept := []string{acctest.PVC("data, namespace: $NS-held", "a"), acctest.Widget("w", "{}")}
	w.Blueprint("kept", noWait, kept...)
	w.Apply()
	// Without depends_on, the two resources are destroyed at the same time.
	w.Blueprint("kept", noWait+"\non_destroy = \"keep\"", kept...)
	w.Apply()

	w.Destroy().Has("Namespace/$NS-held holds PersistentVolumeClaim/$NS-held/data",
		"widgets.$NS.test holds Widget.$NS.test/$NS/w")
	require.Nil(t, w.Get("Namespace/$NS-empty"))
	require.Equal(t, "Active", w.Field("Namespace/$NS-held", ".status.phase"))
	require.Empty(t, w.Field("PersistentVolumeClaim/$NS-held/data", owner))
	require.NotNil(t, w.Get(widget))

	const afterBase = "\ndepends_on = [kubewright_blueprint_resource.base]"
	w.Blueprint("kept", noWait+"\nif_exists = \"adopt\""+afterBase, kept...)
	w.Apply().Has("Resumed objects")
}

func requireAllIntact(t *testing.T, w *acctest.Workspace, uids map[string]string) {
	t.Helper()
	for name, uid := range uids {
		requireIntact(t, w, name, uid)
	}
}
