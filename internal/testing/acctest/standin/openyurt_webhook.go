package standin

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// admit is the webhook. Each function that it calls returns the reason for a denial, or returns "" and may
// modify the new object. The old object is nil for a create, and the new object is nil for a delete.
func (y yurtController) admit(review acctest.Review) (admission acctest.Admission) {
	admitKind := map[string]func(old, next *live) string{
		"Node":             y.admitNode,
		"NodePool":         y.admitPool,
		"UnitedDeployment": admitV1alpha1Parent,
		"YurtAppDaemon":    admitV1alpha1Parent,
		"YurtAppSet":       admitAppSet,
	}[cmp.Or(review.New, review.Old).GetKind()]
	err := y.try(func() { admission.Denial = admitKind(review.Old, review.New) })
	admission.Down = err != nil
	if review.New != nil && admission.Denial == "" {
		admission.Patch = string(encode([]fields{
			{"op": "add", "path": "/spec", "value": review.New.Object["spec"]},
			{"op": "add", "path": "/metadata", "value": review.New.Object["metadata"]},
		}))
	}
	return admission
}

func (y yurtController) admitNode(old, next *live) string {
	if y.isAppManager() || old == nil || next == nil {
		return ""
	}
	y.noteAutonomy(old, next)
	before := old.GetLabels()[poolLabel]
	after := next.GetLabels()[poolLabel]
	isOpenYurt16 := y.pools.Version == "v1beta1"
	switch {
	case before != "" && before != after && (after != "" || isOpenYurt16):
		return poolLabel + " can not be changed"
	case before != after && after != "" && y.get(y.pools, "", after) == nil:
		return fmt.Sprintf("NodePool %q not found", after)
	case isOpenYurt16 || isConverting(old): // The real webhook knows the conversion controller by its user name.
		return ""
	case old.GetLabels()[edgeWorkerLabel] != next.GetLabels()[edgeWorkerLabel]:
		return edgeWorkerLabel + " can not be changed"
	default:
		return ""
	}
}

func (y yurtController) admitPool(old, next *live) string {
	if next == nil {
		if len(y.list(nodes, "", poolLabel+"="+old.GetName())) > 0 {
			return "cannot remove nonempty pool, please drain the pool before deleting"
		}
		return ""
	}
	spec := object.Map(next.Object, "spec")
	switch {
	case old != nil && object.String(old.Object, "spec", "type") != object.String(spec, "type"):
		return "pool type can't be changed"
	case y.isAppManager():
		spec["selector"] = fields{"matchLabels": fields{poolLabel: next.GetName()}}
	case old == nil:
		object.Merge(next.Object, fields{"metadata": fields{"labels": fields{"nodepool.openyurt.io/type": "edge"}}})
		if y.pools.Version == "v1beta2" {
			spec["leaderElectionStrategy"] = cmp.Or(spec["leaderElectionStrategy"], "random")
			spec["leaderReplicas"] = cmp.Or(spec["leaderReplicas"], 1)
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

func admitV1alpha1Parent(old, next *live) string {
	if next == nil {
		return ""
	}
	spec := object.Map(next.Object, "spec")
	kind, template := templateOf(spec)
	if kind == statefulSets {
		panic(failure{errors.New("the real webhook panics here, because it dereferences the Deployment template")})
	}
	spec["revisionHistoryLimit"] = cmp.Or(spec["revisionHistoryLimit"], 10)
	defaultPodSpec(podOf(template))
	denial := validateV1alpha1Spec(next.GetKind(), spec)
	if denial != "" || old == nil {
		return denial
	}
	return validateV1alpha1Update(object.Map(old.Object, "spec"), spec)
}

func defaultPodSpec(pod fields) {
	// The real webhook drops every field that Kubernetes 1.22 lacked. This field represents them all.
	delete(pod, "hostUsers")
	pod["dnsPolicy"] = cmp.Or(pod["dnsPolicy"], "ClusterFirst")
	for _, container := range object.Maps(pod, "containers") {
		container["imagePullPolicy"] = cmp.Or(container["imagePullPolicy"], "Always")
	}
}

func validateV1alpha1Spec(kind string, spec fields) string {
	_, template := templateOf(spec)
	workloadLabels := object.Map(template, "metadata", "labels")
	podLabels := object.Map(template, "spec", "template", "metadata", "labels")
	for key, value := range object.Map(spec, "selector", "matchLabels") {
		if workloadLabels[key] != value || podLabels[key] != value {
			return "`selector` does not match template `labels`"
		}
	}
	if kind == "UnitedDeployment" && object.Field(template, "spec", "replicas") != nil {
		return "replicas in the template will not be used"
	}
	for _, pool := range object.Maps(spec, "topology", "pools") {
		for _, toleration := range object.Maps(pool, "tolerations") {
			if toleration["operator"] == "Exists" && toleration["value"] != nil {
				return "value must be empty when `operator` is 'Exists'"
			}
		}
	}
	return ""
}

func validateV1alpha1Update(old, next fields) string {
	_, oldTemplate := templateOf(old)
	_, nextTemplate := templateOf(next)
	if object.Field(oldTemplate, "spec", "minReadySeconds") != object.Field(nextTemplate, "spec", "minReadySeconds") {
		return "updates to the template's spec for fields other than 'template' and 'strategy' are forbidden"
	}
	for _, before := range object.Maps(old, "topology", "pools") {
		for _, after := range object.Maps(next, "topology", "pools") {
			differs := func(field string) bool { return !reflect.DeepEqual(before[field], after[field]) }
			if !differs("name") && (differs("tolerations") || differs("nodeSelectorTerm")) {
				return "tolerations and nodeSelectorTerm may not be changed in an update"
			}
		}
	}
	return ""
}
