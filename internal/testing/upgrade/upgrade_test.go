package upgrade

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// previousProvider returns the path of the last published version's binary.
func previousProvider(t *testing.T) string {
	t.Helper()
	binary := os.Getenv("KUBEWRIGHT_TEST_LAST_RELEASE")
	if binary == "" {
		t.Skip("run `make check-upgrade`")
	}
	require.FileExists(t, binary)
	return binary
}

// workspace runs the previous version of the provider until upgrade is called.
type workspace struct {
	*acctest.Workspace
	t *testing.T
}

func newWorkspace(t *testing.T) workspace {
	t.Helper()
	binary := previousProvider(t)
	w := workspace{acctest.WorkspaceOn(acctest.SharedCluster(t)), t}
	w.UseBuild(binary)
	// Terraform 1.11 stores no identities, and its refresh-only plan reports reordered sensitive paths as a change.
	w.UseNewTerraform()
	return w
}

func (w workspace) upgrade() { w.UseProviders(nil) }

// use copies a configuration from testdata. Its local.step is 1 at first, and 2 for the update.
func (w workspace) use(name string) {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(w.t, err)
	w.Write(name, string(text))
	w.setStep(1)
}

func (w workspace) setStep(step int) {
	w.Write("step.tf", fmt.Sprintf("locals {\n  step = %d\n}\n", step))
}

// requireNoChanges checks that no kind of plan has changes. It leaves state in this checkout's format.
func (w workspace) requireNoChanges() {
	w.t.Helper()
	w.PlanChangesNoValue()
	w.PlanIsEmpty()
	w.Apply().Has("0 added, 0 changed, 0 destroyed")

	// The first refresh may add to state, and that apply has saved it. A second must find nothing more.
	before := w.instances()
	w.Run(0, "apply", "-refresh-only", "-auto-approve").Has("No changes")
	require.Equal(w.t, before, w.instances())
	w.Run(0, "plan", "-refresh-only", "-detailed-exitcode")
}

type instances []struct {
	Name      string
	Instances []struct {
		Attributes map[string]any
		Private    string
	}
}

// instances returns the attributes and private data in state.
func (w workspace) instances() instances {
	w.t.Helper()
	var state struct{ Resources instances }
	require.NoError(w.t, json.Unmarshal([]byte(w.Read("terraform.tfstate")), &state))
	require.NotEmpty(w.t, state.Resources)
	return state.Resources
}

// objectVersion changes whenever an object is written or recreated.
type objectVersion struct{ UID, ResourceVersion string }

// objects returns every object that is in the test's namespace or has that namespace in its name.
func (w workspace) objects() map[string]objectVersion {
	w.t.Helper()
	resources, err := w.Client.ListableResources(w.t.Context())
	require.NoError(w.t, err)
	found := map[string]objectVersion{}
	for _, resource := range resources {
		if resource.Kind == "Event" {
			continue
		}
		list, err := w.Client.List(w.t.Context(), resource, kube.ListOptions{MetadataOnly: true})
		if apierrors.IsNotFound(err) { // Another test has just deleted its CRD.
			continue
		}
		require.NoError(w.t, err)
		for _, item := range list.Items {
			name := resource.At(item.GetNamespace(), item.GetName()).ID().String()
			if strings.Contains(name, w.Namespace) {
				found[name] = objectVersion{string(item.GetUID()), item.GetResourceVersion()}
			}
		}
	}
	return found
}

// stableObjects is like objects, but first waits until the controllers have stopped writing.
func (w workspace) stableObjects() map[string]objectVersion {
	w.t.Helper()
	last := w.objects()
	for range 20 {
		time.Sleep(3 * time.Second)
		next := w.objects()
		if maps.Equal(last, next) {
			return next
		}
		last = next
	}
	require.FailNow(w.t, "the objects keep changing")
	return nil
}

// requireOnly waits for the garbage collector to leave just these objects.
func (w workspace) requireOnly(allowed map[string]objectVersion) {
	w.t.Helper()
	w.Eventually(func() error {
		left := w.objects()
		for name := range allowed {
			require.Contains(w.t, left, name, "the destroy deleted a foreign object")
			delete(left, name)
		}
		if len(left) > 0 {
			return fmt.Errorf("the destroy left %q", slices.Sorted(maps.Keys(left)))
		}
		return nil
	})
}

// scenario describes the upgrade test of one resource type.
type scenario struct {
	// file is the configuration in testdata.
	file string
	// updated lists the expected field values after the update. Their objects must not be recreated.
	updated []field
	// kept lists the objects that a destroy is documented to leave behind.
	kept []string
}

type field struct{ object, path, want string }

// check creates a scenario's resources with the previous version, then updates and destroys them with
// this checkout.
func (w workspace) check(s scenario) {
	w.t.Helper()
	expected := w.stableObjects()
	w.use(s.file)
	w.Apply()
	beforeUpgrade := w.stableObjects()
	require.Greater(w.t, len(beforeUpgrade), len(expected))

	w.upgrade()
	w.requireNoChanges()
	require.Equal(w.t, beforeUpgrade, w.objects(), "the upgrade alone changed objects")

	uids := map[string]string{}
	for _, f := range s.updated {
		uids[f.object] = w.UID(f.object)
	}
	w.setStep(2)
	w.Apply().Has("0 added", "0 destroyed")
	for _, f := range s.updated {
		require.Equal(w.t, f.want, w.Field(f.object, f.path), "%s of %s", f.path, f.object)
		require.Equal(w.t, uids[f.object], w.UID(f.object), "%s was recreated", f.object)
	}

	w.Destroy()
	for _, name := range s.kept {
		w.DeleteOnCleanup(name)
		expected[w.Expand(name)] = objectVersion{}
	}
	w.requireOnly(expected)
}
