package acceptance

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/provider"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// The files in testdata/released were written by earlier versions of the provider. They are never regenerated.

func storedBlueprintStillOpens(t *testing.T, w *acctest.Workspace) {
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released")))
	require.NoError(t, os.Rename(w.Path("blueprint.state.json"), w.Path("terraform.tfstate")))
	before := w.State("released").Attributes
	w.Run(0, "plan", "-detailed-exitcode", "-refresh=false")

	w.Create(acctest.Namespace("released"))
	documents, err := manifest.Decode("blueprint.yaml", w.Read("blueprint.yaml"))
	require.NoError(t, err)
	for _, document := range documents {
		u := document.Object
		object.Normalize(u)
		u.SetLabels(map[string]string{"kubewright.io/owner": before.ID})
		u.SetAnnotations(map[string]string{"kubewright.io/identities": "34e2584b538287cd8f2408678bd9f121"})
		ref := w.Ref(u.GetKind() + "/released/" + u.GetName())
		_, err := w.Client.Apply(t.Context(), ref, u.Object, kube.WriteOptions{FieldManager: "kubewright"})
		require.NoError(t, err)
	}
	w.Edit("Deployment/released/web", `{spec: {paused: true, replicas: 3,
		template: {spec: {hostAliases: [{ip: 192.0.2.1, hostnames: [edited.test]}]}}}}`)

	// The objects have new UIDs, but their labels, annotations and drift baselines still match the state.
	w.Plan().Has("Secret/released/s: deleted and created again", ".hostAliases[0].hostnames was changed by someone").
		Lacks(".data.key was", ".image", ".ports", ".spec.replicas was", "removed", "not this resource's")
	w.Apply()
	require.Equal(t, "34e2584b538287cd8f2408678bd9f121",
		w.Field("Secret/released/s", ".metadata.annotations['kubewright.io/identities']"))
	require.Equal(t, before.SensitiveResults, w.State("released").Attributes.SensitiveResults)
}

// Upgrading the provider must not upgrade every Helm release.
func storedReleaseIsNotUpgraded(t *testing.T, w *acctest.Workspace) {
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released/release")))
	require.NoError(t, os.Rename(w.Path("state.json"), w.Path("terraform.tfstate")))
	w.PlanChangesNoValue()

	w.Create(w.Read("revision.yaml"))
	w.Apply().Has("ConfigMap/default/released: missing").Lacks("release default/released", "known after apply")
	require.Equal(t, "set", w.Field("ConfigMap/default/released", ".data.key"))
}

// An empty plan shows that each resource still builds the same objects, so that no pod would be restarted.
func storedResourcesAreUnchanged(t *testing.T, empty *acctest.Workspace) {
	for folder, refreshed := range map[string]string{
		"identity": "0 to add, 2 to change, 0 to destroy",
		"typed":    "0 to add, 4 to change, 0 to destroy",
		"machines": "0 to add, 3 to change, 0 to destroy",
		"snapshot": "0 to add, 1 to change, 0 to destroy",
		"node":     "No changes",
		"backup":   "No changes",
	} {
		t.Run(folder, func(t *testing.T) {
			w := acctest.WorkspaceOn(empty.For(t))
			w.ProviderWith("hosts = { h = { gone = true } }")
			require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released/"+folder)))
			require.NoError(t, os.Rename(w.Path("state.json"), w.Path("terraform.tfstate")))
			if strings.Contains(w.Read("terraform.tfstate"), `"kubewright_helm_release"`) {
				w.PlanChangesNoValue() // Releases have gained sensitive attributes.
			} else {
				w.Run(0, "plan", "-detailed-exitcode", "-refresh=false")
			}
			w.Run(0, "plan").Has(refreshed) // Their objects are missing here.
		})
	}
}

func TestEveryResourceHasAStoredState(t *testing.T) {
	var states strings.Builder
	require.NoError(t, filepath.WalkDir("testdata/released", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "state.json") {
			content, readErr := os.ReadFile(path)
			states.Write(content)
			err = errors.Join(err, readErr)
		}
		return err
	}))
	for _, newResource := range provider.New("test")().Resources(t.Context()) {
		var metadata resource.MetadataResponse
		newResource().Metadata(t.Context(), resource.MetadataRequest{ProviderTypeName: "kubewright"}, &metadata)
		hasFixture := strings.Contains(states.String(), `"type": "`+metadata.TypeName+`"`)
		require.True(t, hasFixture, "no fixture has a %s", metadata.TypeName)
	}
}
