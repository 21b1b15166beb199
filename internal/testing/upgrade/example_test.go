package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const repository = "../../.."

// previousExamples returns a copy of the examples of the version that previousProvider was built from.
func previousExamples(t *testing.T) string {
	t.Helper()
	revision := strings.TrimPrefix(filepath.Base(filepath.Dir(previousProvider(t))), "release-")
	dir := t.TempDir()
	extract := exec.CommandContext(t.Context(), "sh", "-c", `git archive "$0" examples | tar -x -C "$1"`, revision, dir)
	extract.Dir = repository
	output, err := extract.CombinedOutput()
	require.NoError(t, err, string(output))
	return filepath.Join(dir, "examples")
}

func (w workspace) useClusterExample(examples string) {
	w.t.Helper()
	for _, name := range []string{"main.tf", "variables.tf", "hello.yaml", "../modules"} {
		require.NoError(w.t, os.RemoveAll(w.Path(name)))
	}
	require.NoError(w.t, os.CopyFS(w.Dir, os.DirFS(examples+"/cluster")))
	require.NoError(w.t, os.CopyFS(w.Path("../modules"), os.DirFS(examples+"/modules")))
	w.Run(0, "get")
}

// TestClusterExample is not parallel, for the same reason as TestHostAndNode.
func TestClusterExample(t *testing.T) {
	binary := previousProvider(t)
	w := workspace{acctest.WorkspaceWithoutCluster(t), t}
	w.UseBuild(binary)
	w.UseNewTerraform()
	privateKey, authorizedKey := lab.NewSSHKey()
	files := map[string]string{"/etc/ssh/authorized_keys": authorizedKey}
	controlPlane := acctest.NewHost(t, files)
	worker := acctest.NewHost(t, files)
	variables, err := lab.ExampleVariables(w.Dir, privateKey, controlPlane.Address, worker.Address)
	require.NoError(t, err)
	w.Remove("versions")
	w.Write("terraform.tfvars", lab.AtPreviousVersion(variables))
	w.useClusterExample(previousExamples(t))
	w.Apply()

	w.upgrade()
	w.useClusterExample(repository + "/examples")
	w.PlanIsEmpty()

	// A running cluster keeps its version if the configuration names none.
	withoutVersion := regexp.MustCompile(`(?m)^ *version +=.*\n`).ReplaceAllString(variables, "")
	require.NotEqual(t, variables, withoutVersion)
	w.Write("terraform.tfvars", withoutVersion)
	w.PlanIsEmpty()

	w.Write("terraform.tfvars", variables)
	w.Apply()
	versions := controlPlane.Run("kubectl get nodes --output 'jsonpath={..kubeletVersion}'")
	require.Equal(t, 2, strings.Count(versions, "v"+programs.KubernetesVersion+"."), versions)

	w.Write("virtual_ip.auto.tfvars", "virtual_ip = "+strconv.Quote(lab.VirtualIP))
	w.Apply()
	require.Contains(t, worker.Run("cat /etc/kubernetes/kubelet.conf"), "https://"+lab.VirtualIP+":6443")
	require.Contains(t, controlPlane.Run("kubectl get configmap cluster-info --namespace kube-public --output yaml"),
		lab.VirtualIP)
}
