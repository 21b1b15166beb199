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

func TestMain(m *testing.M) { acctest.Main(m) }

// lastRelease returns the path of its binary.
func lastRelease(t *testing.T) string {
	t.Helper()
	binary := os.Getenv("KUBEWRIGHT_TEST_LAST_RELEASE")
	if binary == "" {
		t.Skip("run `make check-upgrade`")
	}
	require.FileExists(t, binary)
	return binary
}

// workspace runs the last release until upgrade is called.
type workspace struct {
	*acctest.Workspace
	t *testing.T
}

func newWorkspace(t *testing.T) workspace {
	t.Helper()
	binary := lastRelease(t)
	w := workspace{acctest.WorkspaceOn(acctest.SharedCluster(t)), t}
	w.UseBuild(binary)
	// Terraform 1.11 stores no identities, and its refresh-only plan takes reordered sensitive paths for a change.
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

// requireNothingToDo leaves state as this checkout writes it.
func (w workspace) requireNothingToDo() {
	w.t.Helper()
	w.Run(0, "plan", "-detailed-exitcode", "-refresh=false")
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

// instances returns what the provider has put in state.
func (w workspace) instances() instances {
	w.t.Helper()
	var state struct{ Resources instances }
	require.NoError(w.t, json.Unmarshal([]byte(w.Read("terraform.tfstate")), &state))
	require.NotEmpty(w.t, state.Resources)
	return state.Resources
}

type version struct{ UID, ResourceVersion string }

// objects returns all that have the test's namespace as their own, or as a part of their name.
func (w workspace) objects() map[string]version {
	w.t.Helper()
	resources, err := w.Client.Listable(w.t.Context())
	require.NoError(w.t, err)
	found := map[string]version{}
	for _, resource := range resources {
		if resource.Kind == "Event" {
			continue
		}
		list, err := w.Client.List(w.t.Context(), resource, kube.Query{MetadataOnly: true})
		if apierrors.IsNotFound(err) { // Another test has just deleted its CRD.
			continue
		}
		require.NoError(w.t, err)
		for _, item := range list.Items {
			name := resource.At(item.GetNamespace(), item.GetName()).ID().String()
			if strings.Contains(name, w.Namespace) {
				found[name] = version{string(item.GetUID()), item.GetResourceVersion()}
			}
		}
	}
	return found
}

// settledObjects waits until the controllers have stopped writing.
func (w workspace) settledObjects() map[string]version {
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
func (w workspace) requireOnly(allowed map[string]version) {
	w.t.Helper()
	w.Eventually(func() error {
		left := w.objects()
		for name := range allowed {
			require.Contains(w.t, left, name, "the destroy deleted what is not ours")
			delete(left, name)
		}
		if len(left) > 0 {
			return fmt.Errorf("the destroy left %q", slices.Sorted(maps.Keys(left)))
		}
		return nil
	})
}

// scenario is what differs between the resource types.
type scenario struct {
	// file is the configuration in testdata.
	file string
	// updated holds fields as the update must leave them. Their objects must not be recreated.
	updated []field
	// kept names what a destroy is documented to leave.
	kept []string
}

type field struct{ object, path, want string }

// check takes a configuration from the last release's create to this checkout's destroy.
func (w workspace) check(s scenario) {
	w.t.Helper()
	expected := w.settledObjects()
	w.use(s.file)
	w.Apply()
	released := w.settledObjects()
	require.Greater(w.t, len(released), len(expected))

	w.upgrade()
	w.requireNothingToDo()
	require.Equal(w.t, released, w.objects(), "the upgrade alone changed objects")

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
		w.DeleteAfterwards(name)
		expected[w.Expand(name)] = version{}
	}
	w.requireOnly(expected)
}
