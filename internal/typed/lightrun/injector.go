package lightrun

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The operator's annotations on a workload. Releases before 0.3 do not write the second.
const (
	agentAnnotation    = "lightrun.com/lightrunjavaagent"
	argumentAnnotation = "lightrun.com/patched-env-value"
)

// Injector is an engine.Injector for the agent's argument in a variable such as JAVA_TOOL_OPTIONS.
// All else that the operator adds to a workload is in fields of its own.
type Injector struct{}

var anyArgument = regexp.MustCompile(`(?s)-agentpath:\S*/agent/lightrun_agent\.so.*`)

func hasAgent(workload *unstructured.Unstructured) bool {
	return object.Text(workload.Object, "metadata", "annotations", agentAnnotation) != ""
}

// argumentIn returns the agent's part of a variable's value, if it has one.
func argumentIn(variable map[string]any, workload *unstructured.Unstructured) string {
	value := object.Text(variable, "value")
	if argument := object.Text(workload.Object, "metadata", "annotations", argumentAnnotation); argument != "" && strings.Contains(value, argument) {
		return argument
	}
	return anyArgument.FindString(value)
}

// Without implements engine.Injector.
func (Injector) Without(live *unstructured.Unstructured) *unstructured.Unstructured {
	if !hasAgent(live) {
		return live
	}
	live = live.DeepCopy()
	for _, container := range containersOf(live) {
		var env []any
		for _, variable := range object.Maps(container, "env") {
			if argument := argumentIn(variable, live); argument == variable["value"] {
				continue
			} else if argument != "" {
				if variable["value"] = strings.Replace(object.Text(variable, "value"), " "+argument, "", 1); variable["value"] == "" {
					delete(variable, "value")
				}
			}
			env = append(env, variable)
		}
		if container["env"] = env; env == nil {
			delete(container, "env")
		}
	}
	return live
}

// Carry implements engine.Injector.
func (Injector) Carry(live, content *unstructured.Unstructured, manager string) {
	if !hasAgent(live) {
		return
	}
	for _, container := range containersOf(content) {
		name := object.Text(container, "name")
		for _, variable := range object.Maps(object.Named(containersOf(live), name), "env") {
			argument, key := argumentIn(variable, live), object.Text(variable, "name")
			switch declared := object.Named(object.Maps(container, "env"), key); {
			case argument == "" || declared["valueFrom"] != nil || strings.Contains(object.Text(declared, "value"), argument):
			case declared != nil:
				declared["value"] = object.Text(declared, "value") + " " + argument
			case managedfields.Owns(live, manager, fieldpath.MakePathOrDie("spec", "template", "spec", "containers", fieldpath.KeyByFields("name", name), "env", fieldpath.KeyByFields("name", key))):
				// It is no longer declared, and leaving it out would remove the argument with it.
				env, _ := container["env"].([]any)
				container["env"] = append(env, map[string]any{"name": key, "value": argument})
			}
		}
	}
}

func containersOf(workload *unstructured.Unstructured) []map[string]any {
	return object.Maps(workload.Object, "spec", "template", "spec", "containers")
}
