package uniteddeployment

import (
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

// importArguments converts an imported workload to arguments. It is the inverse of model.Reconciler.
func importArguments(w *openyurt.Workload) attr.Arguments {
	arguments := attr.Arguments{
		"kind":                   w.Kind,
		"selector":               w.Selector,
		w.Template.Argument():    w.Template.Spec,
		"pool_selector":          w.PoolSelector,
		"revision_history_limit": w.RevisionHistoryLimit,
	}
	if w.Pools != nil {
		pools := map[string]attr.Arguments{}
		for name, placement := range w.Pools {
			pools[name] = placementArguments(placement)
		}
		arguments["pools"] = pools
	}
	return arguments
}

func placementArguments(placement openyurt.Placement) attr.Arguments {
	var term []attr.Arguments
	for _, requirement := range placement.NodeSelectorTerm {
		term = append(term, attr.Arguments{
			"key":      requirement.Key,
			"operator": requirement.Operator,
			"values":   requirement.Values,
		})
	}
	arguments := attr.Arguments{
		"replicas":           placement.Replicas,
		"images":             attr.NullIfEmpty(placement.Images),
		"tolerations":        attr.TolerationArguments(placement.Tolerations),
		"node_selector_term": term,
	}
	if len(placement.Patch) > 0 {
		patch, _ := yaml.Marshal(placement.Patch) // A value that came from JSON always encodes.
		arguments["patch"] = string(patch)
	}
	return arguments
}
