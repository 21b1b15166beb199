package benchmark_test

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// step is one of the commands that each tool is timed on.
type step int

const (
	apply step = iota
	plan
	change
	destroy
	stepCount
)

// tool is one way to manage the workload. It finds the cluster in the file "kubeconfig".
type tool struct {
	name    string
	declare func(*acctest.Workspace, workload)
	// commands holds the tool's arguments for each step. If it is nil, the tool runs through Terraform.
	commands *[stepCount][]string
}

var terraformCommands = [stepCount][]string{
	apply:   {"apply", "-auto-approve"},
	plan:    {"plan", "-detailed-exitcode"},
	change:  {"apply", "-auto-approve"},
	destroy: {"destroy", "-auto-approve"},
}

var kubectl = tool{
	name:    "kubectl",
	declare: func(w *acctest.Workspace, load workload) { w.Write("objects.yaml", load.yaml()) },
	commands: &[stepCount][]string{
		apply:   {"apply", "--server-side"},
		plan:    {"diff", "--server-side"},
		change:  {"apply", "--server-side"},
		destroy: {"delete"},
	},
}

const ourProvider = `kubernetes = { config_path = "kubeconfig" }`

var blueprint = tool{name: "kubewright_blueprint_resource", declare: func(w *acctest.Workspace, load workload) {
	w.Provider(ourProvider)
	w.Blueprint("objects", "", load.yaml())
}}

var blueprints = tool{name: "kubewright_blueprint_resource", declare: func(w *acctest.Workspace, load workload) {
	w.Provider(ourProvider)
	w.Write("main.tf", load.resources("resource \"kubewright_blueprint_resource\" \"r%d\" {\ndefinition = %s\n}"))
}}

// chart writes the workload as a chart. The changing value is a Helm value, because hashicorp/helm does
// not notice a change in a template.
func chart(w *acctest.Workspace, load workload) (arguments string) {
	w.Chart(acctest.NewChart("1.0.0", workload{load.objects, "{{ .Values.first }}"}.yaml()))
	return fmt.Sprintf("chart = \"./app\"\nvalues = [\"first: %s\"]", load.firstValue)
}

var release = tool{name: "kubewright_helm_release", declare: func(w *acctest.Workspace, load workload) {
	w.Provider(ourProvider)
	w.Release("objects", chart(w, load))
}}

// usePeer replaces Kubewright in a workspace with one of HashiCorp's providers.
func usePeer(w *acctest.Workspace, name, settings string) {
	w.UseProviders(map[string]string{"hashicorp/" + name: "terraform-provider-" + name})
	w.Write("versions.tf", "")
	w.Write("provider.tf", fmt.Sprintf("provider %q {\n%s\n}", name, settings))
}

var helmRelease = tool{name: "helm_release", declare: func(w *acctest.Workspace, load workload) {
	usePeer(w, "helm", `kubernetes = { config_path = "kubeconfig" }`)
	w.Write("main.tf", fmt.Sprintf(`resource "helm_release" "objects" {
	  name      = "objects"
	  namespace = "$NS"
	  timeout   = 1200
	  %s
	}`, chart(w, load)))
}}

var kubernetesManifests = tool{name: "kubernetes_manifest", declare: func(w *acctest.Workspace, load workload) {
	usePeer(w, "kubernetes", `config_path = "kubeconfig"`)
	w.Write("main.tf", load.resources("resource \"kubernetes_manifest\" \"r%d\" {\nmanifest = %s\n}"))
}}

var kubernetesTyped = tool{name: "kubernetes_*_v1", declare: func(w *acctest.Workspace, load workload) {
	usePeer(w, "kubernetes", `config_path = "kubeconfig"`)
	w.Write("main.tf", strings.Join(load.in(asTypedResources), "\n"))
}}

func useNoProvider(w *acctest.Workspace) {
	w.Write("versions.tf", "")
	w.Write("provider.tf", "")
}

// oneTerraformData measures Terraform's own cost, with a map the size of a blueprint's `objects`.
var oneTerraformData = tool{name: "terraform_data", declare: func(w *acctest.Workspace, load workload) {
	useNoProvider(w)
	var digests strings.Builder
	for i, object := range load.in(inYAML) {
		digest := sha256.Sum256([]byte(object))
		fmt.Fprintf(&digests, "\"ConfigMap/$NS/c%d\" = \"%x\"\n", i, digest[:8])
	}
	const resource = "resource \"terraform_data\" \"objects\" {\ntriggers_replace = tomap({\n%s})\n}"
	w.Write("main.tf", fmt.Sprintf(resource, digests.String()))
}}

var manyTerraformData = tool{name: "terraform_data", declare: func(w *acctest.Workspace, load workload) {
	useNoProvider(w)
	w.Write("main.tf", load.resources("resource \"terraform_data\" \"r%d\" {\ninput = %s\n}"))
}}
