package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const (
	shop        = "Deployment/shop"
	agentPath   = "-agentpath:/lightrun/agent/lightrun_agent.so"
	agentSecret = "{apiVersion: v1, kind: Secret, metadata: {name: lightrun}, " +
		"stringData: {lightrun_key: k, pinned_cert_hash: h}}"
	// inShop holds the arguments that put an agent into javaApp, with the credentials in agentSecret.
	inShop = "workload = { name = \"shop\" }\ncontainers = [\"app\"]\nsecret_name = \"lightrun\"\n"
)

// javaApp returns the Deployment "shop", whose containers "app" and "side" have these variables.
func javaApp(env string) string {
	container := `image: "` + acctest.ShellImage + `", command: [sleep, "3600"], env: [` + env + "]"
	return strings.NewReplacer(
		"{name: shop}", "{name: shop, annotations: {team: a}}",
		"      containers:", "      securityContext: {runAsUser: 1000}\n      containers:",
	).Replace(acctest.Deployment("shop", 1, container+"}, {name: side, "+container))
}

func javaOptions(value string) string {
	return fmt.Sprintf("{name: JAVA_TOOL_OPTIONS, value: %q}", value)
}

// agent writes an agent injection in the test's namespace.
func agent(w *acctest.Workspace, name, arguments string) {
	w.WriteResource("agent_injection", name, fmt.Sprintf(`
		name            = %q
		namespace       = "$NS"
		server_hostname = "lightrun.test"
		init_image      = %q
		%s`, name, acctest.ShellImage, arguments))
}

// environment returns the variables of the first container of a workload or a pod.
func environment(w *acctest.Workspace, name string) (variables []string) {
	spec := object.Map(w.Get(name).Object, "spec")
	if template := object.Map(spec, "template", "spec"); template != nil {
		spec = template
	}
	for _, variable := range object.Maps(object.Maps(spec, "containers")[0], "env") {
		variables = append(variables, object.String(variable, "name")+"="+object.String(variable, "value"))
	}
	return variables
}

// onlyPod names the only pod that is not terminating, which must be running.
func onlyPod(t *testing.T, w *acctest.Workspace) string {
	t.Helper()
	var names []string
	for _, pod := range w.List("Pod", "") {
		if pod.GetDeletionTimestamp() == nil {
			require.Equal(t, "Running", object.String(pod.Object, "status", "phase"))
			names = append(names, "Pod/"+pod.GetName())
		}
	}
	require.Len(t, names, 1)
	return names[0]
}

// runWithOperator runs subtests one after another. Parallel subtests would queue behind the rest of the suite,
// while other packages wait to install the same operator.
func runWithOperator(t *testing.T, operator standin.Operator, tests map[string]func(*testing.T, *acctest.Workspace)) {
	t.Parallel()
	c := acctest.SharedCluster(t)
	c.SkipWithoutNodes()
	operator.Run(t, c)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, acctest.WorkspaceOn(c.For(t))) })
	}
}

func TestLightrun(t *testing.T) {
	runWithOperator(t, standin.Lightrun, map[string]func(*testing.T, *acctest.Workspace){
		"lifecycle":    agentLifecycle,
		"credentials":  agentCredentials,
		"helm release": agentInHelmRelease,
		"example":      javaAgentExample,
	})
}

func agentLifecycle(t *testing.T, w *acctest.Workspace) {
	const arguments = inShop + `
		agent_name             = "shop"
		tags                   = ["a b", "c"]
		config                 = { max_log_cpu_cost = "2" }
		cli_flags              = "--flag=1"
		variable_name          = "JAVA_OPTS"
		init_image_pull_policy = "Never"
		shared_volume_name     = "agent"
		shared_volume_path     = "/opt/lr"
		secrets_as_files       = false
		overrides              = { metadata = { labels = { extra = "label" } } }
	`
	w.Create(javaApp(javaOptions("-Xmx1g")))
	w.Create(agentSecret)
	agent(w, "a", arguments)
	w.Apply()
	require.Equal(t, "Ready", w.State("a").Attributes.Status)
	pod := onlyPod(t, w)
	wantEnv := []string{"JAVA_TOOL_OPTIONS=-Xmx1g", "JAVA_OPTS=-agentpath:/opt/lr/agent/lightrun_agent.so=--flag=1"}
	require.Equal(t, wantEnv, environment(w, pod))
	require.Equal(t, "Never", w.Field(pod, ".spec.initContainers[0].imagePullPolicy"))
	require.Contains(t, w.Field(pod, ".spec.initContainers[0].env"), "LIGHTRUN_KEY")
	require.Regexp(t, "max_log_cpu_cost.*shop.*a b", w.Field("ConfigMap/lightrunagent-cm-a", ".data"))
	require.Equal(t, "label", w.Field("LightrunJavaAgent/a", ".metadata.labels.extra"))

	requireGeneratedConfigPlansEmpty(t, w, "kubewright_agent_injection.a", "$NS/a")
	requireImportKeeps(t, w, "kubewright_agent_injection.a", "$NS/a", "LightrunJavaAgent/a", pod)

	w.Edit("LightrunJavaAgent/a", "{spec: {serverHostname: other.test}}")
	agent(w, "a", strings.Replace(arguments, `"app"`, `"side"`, 1)+`restart_triggers = { key = "1" }`)
	w.Run(0, "apply", "-auto-approve").Has("updated in-place", ".spec.serverHostname was changed by someone")
	require.NotEqual(t, pod, onlyPod(t, w))

	w.Destroy()
	require.Nil(t, w.Get("LightrunJavaAgent/a"))
	require.NotRegexp(t, "(?i)lightrun|kubewright", w.Field(shop, ".spec")+w.Field(shop, ".metadata.annotations"))
}

func agentCredentials(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(""))
	w.Write("key.tf", `variable "key" { ephemeral = true }`)
	withKey := func(key, version string) {
		w.Env = []string{"TF_VAR_key=" + key, "TF_LOG=DEBUG"}
		agent(w, "a", fmt.Sprintf(`
			workload       = { name = "shop" }
			containers     = ["app"]
			credentials_wo = { lightrun_key = var.key, pinned_cert_hash = "h" }
			wo_version     = %q`, version))
	}
	withKey(marker, "1")
	requireNoMarker(t, "the log", w.Run(0, "apply", "-auto-approve").Text)
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	require.Equal(t, marker, w.Field("Secret/a-lightrun", ".data.lightrun_key"))

	pod := onlyPod(t, w)
	withKey("rotated", "1")
	w.PlanIsEmpty()
	withKey(acctest.SavedOnWindows("rotated"), "2")
	w.Apply()
	require.Equal(t, "rotated", w.Field("Secret/a-lightrun", ".data.lightrun_key"))
	require.NotEqual(t, pod, onlyPod(t, w))

	proxy := w.ThroughProxy()
	w.Destroy()
	writes := strings.Join(proxy.Writes(), "\n")
	require.Regexp(t, `(?s)DELETE \S*/lightrunjavaagents/a.*DELETE \S*/secrets/a-lightrun`, writes)
}

// agentInHelmRelease counts the Deployment's revisions, because the operator would soon restore an argument
// that an upgrade had removed.
func agentInHelmRelease(t *testing.T, w *acctest.Workspace) {
	w.Create(agentSecret)
	w.Release("app", localChart)
	w.Chart(acctest.NewChart("1.0.0", javaApp(javaOptions("-Xmx1g"))))
	agent(w, "a", inShop+"depends_on = [kubewright_helm_release.app]")
	w.Run(0, "apply", "-auto-approve")

	for _, step := range []struct{ env, want string }{
		{javaOptions("-Xmx2g"), "-Xmx2g " + agentPath},
		{"", agentPath},
		{javaOptions("-Xmx3g"), "-Xmx3g " + agentPath},
	} {
		revisions := len(w.List("ReplicaSet", ""))
		w.Chart(acctest.NewChart("1.0.0", javaApp(step.env)))
		w.Run(0, "apply", "-auto-approve").Has("0 added, 1 changed").Lacks("~ drift")
		require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + step.want}, environment(w, onlyPod(t, w)))
		require.Len(t, w.List("ReplicaSet", ""), revisions+1)
	}

	w.Remove("a")
	w.Apply().Has("0 added, 0 changed, 1 destroyed")
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=-Xmx3g"}, environment(w, shop))
}

func javaAgentExample(t *testing.T, w *acctest.Workspace) {
	useExample(t, w, "java-agent", fmt.Sprintf(`
		install     = false
		namespace   = "$NS"
		image       = %[1]q
		init_image  = %[1]q
		command     = ["sh", "-c", "trap exit TERM; sleep 3600 & wait"]
		credentials = { lightrun_key = "k", pinned_cert_hash = "h" }`, acctest.ShellImage))
	w.Apply()
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=-Xmx256m " + agentPath}, environment(w, onlyPod(t, w)))
	w.Destroy()
	require.Nil(t, w.Get("Secret/shop-lightrun"))
}
