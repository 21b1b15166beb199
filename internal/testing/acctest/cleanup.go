package acctest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// cleanUp removes the test's objects from a shared cluster. It ignores errors, because the test has
// already passed or failed.
func (w *Workspace) cleanUp() {
	resources, err := w.managedResources()
	if err != nil || w.disposable {
		return
	}
	objects, ok := directlyDeletable(resources, w.Namespace)
	if !ok {
		w.ProviderWith("")
		_, _ = w.Start("destroy", "-auto-approve").Wait()
		return
	}
	for _, name := range objects {
		_ = w.delete(name)
	}
}

// directlyDeletable returns the objects of the resources, and reports whether deleting them is as good
// as a much slower destroy. That holds for blueprints and Helm releases whose objects all have the
// test's namespace in their names. Other resources may have changed something shared, such as a Node.
func directlyDeletable(resources []stateResource, namespace string) (objects []string, ok bool) {
	for _, resource := range resources {
		if resource.Type != "kubewright_blueprint_resource" && resource.Type != "kubewright_helm_release" {
			return nil, false
		}
		for _, raw := range resource.Instances {
			var instance Instance
			err := json.Unmarshal(raw, &instance)
			if err != nil || len(instance.Attributes.Objects) == 0 {
				return nil, false
			}
			objects = slices.AppendSeq(objects, maps.Keys(instance.Attributes.Objects))
		}
	}
	if slices.ContainsFunc(objects, func(name string) bool { return !strings.Contains(name, namespace) }) {
		return nil, false
	}
	return objects, true
}
