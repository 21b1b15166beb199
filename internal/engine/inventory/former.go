package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// FormerManifest returns what the provider wrote for a manifest before records had the field Exact. It dropped every
// null, and merged the repeated environment variables of a Helm release. Stored digests are of this form, so it must
// not change.
func FormerManifest(source *unstructured.Unstructured, isRelease bool) *unstructured.Unstructured {
	former := object.WithoutNulls(source)
	if isRelease {
		mergeEnv(former.Object)
	}
	object.Normalize(former)
	return former
}

func mergeEnv(value any) {
	fields, _ := value.(map[string]any)
	for _, field := range fields {
		mergeEnv(field)
	}
	containers := slices.Concat(object.Maps(fields, "containers"), object.Maps(fields, "initContainers"))
	for _, container := range containers {
		var env []any
		for _, variable := range object.Maps(container, "env") {
			env = setVariable(env, variable)
		}
		if len(env) < len(object.Maps(container, "env")) {
			container["env"] = env
		}
	}
}

func setVariable(env []any, variable map[string]any) []any {
	name := object.String(variable, "name")
	value := object.String(variable, "value")
	i := slices.IndexFunc(env, func(other any) bool { return other.(map[string]any)["name"] == name })
	switch {
	case i < 0:
		return append(env, variable)
	case strings.Contains(value, "$("):
		earlier := object.String(env[i].(map[string]any), "value")
		variable["value"] = strings.ReplaceAll(value, "$("+name+")", earlier)
		return append(slices.Delete(env, i, i+1), variable)
	default:
		return slices.Replace(env, i, i+1, any(variable))
	}
}
