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

// tool is one way to keep the work on a cluster. It finds the cluster in the file "kubeconfig".
type tool struct {
	name    string
	declare func(*acctest.Workspace, work)
	// commands are Terraform's unless they are given.
	commands *[stepCount][]string
}

var terraformCommands = [stepCount][]string{
	apply: {"apply", "-auto-approve"}, plan: {"plan", "-detailed-exitcode"}, change: {"apply", "-auto-approve"}, destroy: {"destroy", "-auto-approve"},
}

var kubectl = tool{
	name:    "kubectl",
	declare: func(w *acctest.Workspace, work work) { w.Write("objects.yaml", work.yaml()) },
	commands: &[stepCount][]string{
		apply: {"apply", "--server-side"}, plan: {"diff", "--server-side"}, change: {"apply", "--server-side"}, destroy: {"delete"},
	},
}

const ourProvider = `kubernetes = { config_path = "kubeconfig" }`

var blueprint = tool{name: "kubewright_blueprint_resource", declare: func(w *acctest.Workspace, work work) {
	w.Provider(ourProvider)
	w.Blueprint("objects", "", work.yaml())
}}

var blueprints = tool{name: "kubewright_blueprint_resource", declare: func(w *acctest.Workspace, work work) {
	w.Provider(ourProvider)
	w.Write("main.tf", work.resources("resource \"kubewright_blueprint_resource\" \"r%d\" {\ndefinition = %s\n}"))
}}

// chart takes the value that changes from its values, as hashicorp/helm sees no change in a template.
func chart(w *acctest.Workspace, objects work) (arguments string) {
	w.Chart(acctest.NewChart("1.0.0", work{objects.objects, "{{ .Values.first }}"}.yaml()))
	return fmt.Sprintf("chart = \"./app\"\nvalues = [\"first: %s\"]", objects.first)
}

var release = tool{name: "kubewright_helm_release", declare: func(w *acctest.Workspace, work work) {
	w.Provider(ourProvider)
	w.Release("objects", chart(w, work))
}}

// usePeer takes Kubewright out of a workspace, and puts one of HashiCorp's providers in.
func usePeer(w *acctest.Workspace, name, settings string) {
	w.UseProviders(map[string]string{"hashicorp/" + name: "terraform-provider-" + name})
	w.Write("versions.tf", "")
	w.Write("provider.tf", fmt.Sprintf("provider %q {\n%s\n}", name, settings))
}

var helmRelease = tool{name: "helm_release", declare: func(w *acctest.Workspace, work work) {
	usePeer(w, "helm", `kubernetes = { config_path = "kubeconfig" }`)
	w.Write("main.tf", "resource \"helm_release\" \"objects\" {\nname = \"objects\"\nnamespace = \"$NS\"\ntimeout = 1200\n"+chart(w, work)+"\n}")
}}

var kubernetesManifests = tool{name: "kubernetes_manifest", declare: func(w *acctest.Workspace, work work) {
	usePeer(w, "kubernetes", `config_path = "kubeconfig"`)
	w.Write("main.tf", work.resources("resource \"kubernetes_manifest\" \"r%d\" {\nmanifest = %s\n}"))
}}

var kubernetesTyped = tool{name: "kubernetes_*_v1", declare: func(w *acctest.Workspace, work work) {
	usePeer(w, "kubernetes", `config_path = "kubeconfig"`)
	w.Write("main.tf", strings.Join(work.in(asTypedResources), "\n"))
}}

func useNoProvider(w *acctest.Workspace) {
	w.Write("versions.tf", "")
	w.Write("provider.tf", "")
}

// oneTerraformData holds what a blueprint's objects do: a digest for each name.
var oneTerraformData = tool{name: "terraform_data", declare: func(w *acctest.Workspace, work work) {
	useNoProvider(w)
	var digests strings.Builder
	for i, object := range work.in(inYAML) {
		digest := sha256.Sum256([]byte(object))
		fmt.Fprintf(&digests, "\"ConfigMap/$NS/c%d\" = \"%x\"\n", i, digest[:8])
	}
	w.Write("main.tf", "resource \"terraform_data\" \"objects\" {\ntriggers_replace = tomap({\n"+digests.String()+"})\n}")
}}

var manyTerraformData = tool{name: "terraform_data", declare: func(w *acctest.Workspace, work work) {
	useNoProvider(w)
	w.Write("main.tf", work.resources("resource \"terraform_data\" \"r%d\" {\ntriggers_replace = %s\n}"))
}}
