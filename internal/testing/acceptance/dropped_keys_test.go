package acceptance

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func planSummarizesDisks(t *testing.T, w *acctest.Workspace) {
	declare := func(keep string) {
		virtualMachine(w, small+noWait+"\n"+disks(
			`name = "typo", kept = true, image = "http://images.test/a"`,
			rootFrom("a")+", "+keep))
	}
	declare("keep = true")
	w.Plan("-out", "plan")
	w.Run(0, "show", "plan").Has(
		`"typo" = { + fate = "deleted with the VM" + source = "blank" }`,
		`"root" = { + fate = "kept" + source = "imported from a URL" }`)
	w.Apply("plan")

	declare("kept = true")
	w.Plan().Has(`fate = "kept" -> "deleted with the VM"`)

	requireGeneratedConfigPlansEmpty(t, w, "kubewright_kubevirt_vm.vm", "$NS/vm")
}

func TestPlanSummarizesAHomeAndAHostsSteps(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.ProviderWith("hosts = { h = { gone = true } }")
	w.WriteResource("container_vm", "dev", `
		name        = "dev"
		namespace   = "$NS"
		image       = "lab/sshd:1"
		password_wo = "password"
		wo_version  = "1"
		home        = { capacity = "1Gi", keep = true }`)
	hostSetup(w, `
		files = [{ path = "/etc/key", content = "", mod = "0600" }]
		steps = [{ run = "true", chek = "true" }, { run = "true", check = "true" }]`)
	w.Plan("-out", "plan")
	w.Run(0, "show", "plan").Has(
		`home_summary = { + fate = "deleted with the VM" + source = "blank" }`,
		`"files[0]" = "no mode: if new, every user can read it"`,
		`"steps[0]" = "no check: runs once, whatever is on the host"`,
		`"steps[1]" = "runs if its check fails"`)
}

func TestDroppedKeysCauseWarnings(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Release("app", `
		chart          = "./app"
		set            = [{ name = "empty", value = "" }, { name = "persistence.enabled", vlaue = true }]
		delete_options = { propagation = "Orphan" }`)
	w.Write("facts.tf", `data "kubewright_ssh_host" "h" {
		host    = "h"
		require = { kvn = true }
	}`)
	w.Run(0, "validate").
		Has("set[1].value is not set", "delete_options sets nothing", "require sets nothing").
		Lacks("set[0].value")
}

// storedResourcesAreUnchanged shows that the same state plans empty.
func storedStateGetsASummaryWithAChange(t *testing.T, w *acctest.Workspace) {
	w.ProviderWith("hosts = { h = { gone = true } }")
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released/machines")))
	require.NoError(t, os.Rename(w.Path("state.json"), w.Path("terraform.tfstate")))
	original := w.Read("machines.tf")

	// An unknown argument that turns out unchanged must not make the two plans disagree.
	w.Write("later.tf", `resource "terraform_data" "later" { input = { memory = "1Gi", run = "true" } }`)
	w.Write("machines.tf", strings.NewReplacer(
		`memory     = "1Gi"`, `memory = terraform_data.later.output.memory`,
		`run = "true"`, `run = terraform_data.later.output.run`).Replace(original))
	w.Run(0, "apply", "-auto-approve", "-refresh=false").Has("2 to change", "1 added, 0 changed")

	w.Write("machines.tf", strings.Replace(original, "keep = true", "kept = true", 1))
	w.Plan("-refresh=false").Has(`"root" = { + fate = "deleted with the VM" + source = "imported from a URL" }`)
}
