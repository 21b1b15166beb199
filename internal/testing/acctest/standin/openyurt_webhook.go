package standin

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// admit has each kind's check refuse a write with its reason, or else change the new object.
func (r yurtRelease) admit(review acctest.Review) (admission acctest.Admission) {
	check := map[string]func(old, next *live) string{
		"Node": r.admitNode, "NodePool": r.admitPool, "UnitedDeployment": admitOldShape, "YurtAppDaemon": admitOldShape, "YurtAppSet": admitAppSet,
	}[cmp.Or(review.New, review.Old).GetKind()]
	admission.Down = r.try(func() { admission.Denial = check(review.Old, review.New) }) != nil
	if next := review.New; next != nil && admission.Denial == "" {
		admission.Patch = string(encode([]fields{
			{"op": "add", "path": "/spec", "value": next.Object["spec"]}, {"op": "add", "path": "/metadata", "value": next.Object["metadata"]},
		}))
	}
	return admission
}

func (r yurtRelease) admitNode(old, next *live) string {
	if r.isLegacy() || old == nil || next == nil {
		return ""
	}
	const edgeWorker = "openyurt.io/is-edge-worker"
	before, after, sticky := old.GetLabels()[poolLabel], next.GetLabels()[poolLabel], r.pools.Version == "v1beta1"
	switch {
	case before != "" && before != after && (after != "" || sticky):
		return poolLabel + " can not be changed"
	case before != after && after != "" && r.get(r.pools, "", after) == nil:
		return fmt.Sprintf("NodePool %q not found", after)
	case !sticky && old.GetLabels()[edgeWorker] != next.GetLabels()[edgeWorker]:
		return edgeWorker + " can not be changed"
	default:
		return ""
	}
}

func (r yurtRelease) admitPool(old, next *live) string {
	switch {
	case next == nil && len(r.list(nodes, "", poolLabel+"="+old.GetName())) > 0:
		return "cannot remove nonempty pool, please drain the pool before deleting"
	case next == nil:
	case old != nil && object.Text(old.Object, "spec", "type") != object.Text(next.Object, "spec", "type"):
		return "pool type can't be changed"
	case r.isLegacy():
		object.Map(next.Object, "spec")["selector"] = fields{"matchLabels": fields{poolLabel: next.GetName()}}
	case old == nil:
		object.Merge(next.Object, fields{"metadata": fields{"labels": fields{"nodepool.openyurt.io/type": "edge"}}})
		if spec := object.Map(next.Object, "spec"); r.pools.Version == "v1beta2" {
			spec["leaderElectionStrategy"], spec["leaderReplicas"] = cmp.Or(spec["leaderElectionStrategy"], "random"), cmp.Or(spec["leaderReplicas"], 1)
		}
	}
	return ""
}

func admitAppSet(_, next *live) string {
	if next != nil {
		spec := object.Map(next.Object, "spec")
		spec["revisionHistoryLimit"] = cmp.Or(spec["revisionHistoryLimit"], 10)
	}
	return ""
}

func admitOldShape(old, next *live) string {
	if next == nil {
		return ""
	}
	spec := object.Map(next.Object, "spec")
	spec["revisionHistoryLimit"] = cmp.Or(spec["revisionHistoryLimit"], 10)
	kind, template := templateOf(spec)
	if kind == statefulSets {
		panic(failure{errors.New("the original's webhook dereferences the Deployment template")})
	}
	for key, value := range object.Map(spec, "selector", "matchLabels") {
		if object.Field(template, "metadata", "labels", key) != value || object.Field(template, "spec", "template", "metadata", "labels", key) != value {
			return "`selector` does not match template `labels`"
		}
	}
	if next.GetKind() == "UnitedDeployment" && object.Field(template, "spec", "replicas") != nil {
		return "replicas in the template will not be used"
	}
	for _, pool := range object.Maps(spec, "topology", "pools") {
		if slices.ContainsFunc(object.Maps(pool, "tolerations"), func(t fields) bool { return t["operator"] == "Exists" && t["value"] != nil }) {
			return "value must be empty when `operator` is 'Exists'"
		}
	}
	pod := object.Map(template, "spec", "template", "spec")
	delete(pod, "hostUsers") // It stands for all that Kubernetes 1.22 did not have.
	pod["dnsPolicy"] = cmp.Or(pod["dnsPolicy"], "ClusterFirst")
	for _, container := range object.Maps(pod, "containers") {
		container["imagePullPolicy"] = cmp.Or(container["imagePullPolicy"], "Always")
	}
	if old == nil {
		return ""
	}
	if _, before := templateOf(object.Map(old.Object, "spec")); object.Field(before, "spec", "minReadySeconds") != object.Field(template, "spec", "minReadySeconds") {
		return "updates to the template's spec for fields other than 'template' and 'strategy' are forbidden"
	}
	for _, before := range object.Maps(old.Object, "spec", "topology", "pools") {
		for _, pool := range object.Maps(spec, "topology", "pools") {
			if pool["name"] == before["name"] && !reflect.DeepEqual([]any{pool["tolerations"], pool["nodeSelectorTerm"]}, []any{before["tolerations"], before["nodeSelectorTerm"]}) {
				return "tolerations and nodeSelectorTerm may not be changed in an update"
			}
		}
	}
	return ""
}
