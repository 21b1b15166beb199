package uniteddeployment

import (
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func importArguments(w *openyurt.Workload) attr.Arguments {
	found := attr.Arguments{
		"kind": w.Kind, "selector": w.Selector, w.Template.Argument(): w.Template.Spec, "pool_selector": w.PoolSelector,
		"revision_history_limit": w.RevisionHistoryLimit,
	}
	pools := map[string]attr.Arguments{}
	for name, placement := range w.Pools {
		var term []attr.Arguments
		for _, r := range placement.Term {
			term = append(term, attr.Arguments{"key": r.Key, "operator": r.Operator, "values": r.Values})
		}
		pools[name] = attr.Arguments{
			"replicas": placement.Replicas, "images": attr.NullIfEmpty(placement.Images), "tolerations": attr.TolerationArguments(placement.Tolerations), "node_selector_term": term,
		}
		if patch, _ := yaml.Marshal(placement.Patch); len(placement.Patch) > 0 { // It came from JSON.
			pools[name]["patch"] = string(patch)
		}
	}
	if w.Pools != nil {
		found["pools"] = pools
	}
	return found
}
