package lightrun

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The operator sets these annotations on a workload.
const (
	// agentAnnotation holds the agent's name.
	agentAnnotation = "lightrun.com/lightrunjavaagent"
	// argumentAnnotation holds the -agentpath JVM option that the operator appended to the environment variable.
	// Versions before 0.3 do not set it.
	argumentAnnotation = "lightrun.com/patched-env-value"
)

// argumentPattern finds the -agentpath option if argumentAnnotation is missing or does not match.
var argumentPattern = regexp.MustCompile(`(?s)-agentpath:\S*/agent/lightrun_agent\.so.*`)

// Injector tells the engine about the -agentpath JVM option that the operator appends to an environment variable
// such as JAVA_TOOL_OPTIONS. The operator's other additions are in fields that it manages alone, so server-side
// apply keeps them.
type Injector struct{}

var _ engine.Injector = Injector{}

// Without returns the workload without the agent's -agentpath option. It does not modify live.
func (Injector) Without(live *unstructured.Unstructured) *unstructured.Unstructured {
	if agentOf(live) == "" {
		return live
	}
	workload := live.DeepCopy()
	for _, container := range containersOf(workload) {
		var env []any
		for _, variable := range object.Maps(container, "env") {
			argument := argumentIn(variable, workload)
			if variable["value"] == argument {
				continue // The operator added the whole variable.
			}
			if argument != "" {
				removeArgument(variable, argument)
			}
			env = append(env, variable)
		}
		container["env"] = env
		if env == nil {
			delete(container, "env")
		}
	}
	return workload
}

func removeArgument(variable typed.Fields, argument string) {
	variable["value"] = strings.Replace(object.String(variable, "value"), " "+argument, "", 1)
	if variable["value"] == "" {
		delete(variable, "value")
	}
}

// Carry copies the -agentpath option from the live workload into the content that a field manager is about to
// apply.
func (Injector) Carry(live, content *unstructured.Unstructured, manager string) {
	if agentOf(live) == "" {
		return
	}
	for _, container := range containersOf(content) {
		carryIntoContainer(live, container, manager)
	}
}

func carryIntoContainer(live *unstructured.Unstructured, container typed.Fields, manager string) {
	containerName := object.String(container, "name")
	liveContainer := object.FindByName(containersOf(live), containerName)
	for _, variable := range object.Maps(liveContainer, "env") {
		argument := argumentIn(variable, live)
		if argument == "" {
			continue
		}
		name := object.String(variable, "name")
		declared := object.FindByName(object.Maps(container, "env"), name)
		switch {
		case declared != nil:
			appendArgument(declared, argument)
		case managedfields.Owns(live, manager, variablePath(containerName, name)):
			// The field manager no longer declares the variable. Omitting it would remove -agentpath too.
			env, _ := container["env"].([]any)
			container["env"] = append(env, typed.Fields{"name": name, "value": argument})
		}
	}
}

func appendArgument(variable typed.Fields, argument string) {
	value := object.String(variable, "value")
	if variable["valueFrom"] == nil && !strings.Contains(value, argument) {
		variable["value"] = value + " " + argument
	}
}

// argumentIn returns the agent's -agentpath JVM option from one of the workload's environment variables, or "" if
// the variable does not contain that option.
func argumentIn(variable typed.Fields, workload *unstructured.Unstructured) string {
	value := object.String(variable, "value")
	recorded := object.String(workload.Object, "metadata", "annotations", argumentAnnotation)
	if recorded != "" && strings.Contains(value, recorded) {
		return recorded
	}
	return argumentPattern.FindString(value)
}

func variablePath(container, variable string) fieldpath.Path {
	return fieldpath.MakePathOrDie("spec", "template", "spec",
		"containers", fieldpath.KeyByFields("name", container),
		"env", fieldpath.KeyByFields("name", variable))
}

// agentOf returns the name of the agent with which the operator has patched a workload, or "" if there is none.
func agentOf(workload *unstructured.Unstructured) string {
	return object.String(workload.Object, "metadata", "annotations", agentAnnotation)
}

func containersOf(workload *unstructured.Unstructured) []typed.Fields {
	return object.Maps(workload.Object, "spec", "template", "spec", "containers")
}
