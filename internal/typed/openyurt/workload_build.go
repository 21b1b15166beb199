package openyurt

import (
	"cmp"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Build returns the parent: the UnitedDeployment, YurtAppSet or YurtAppDaemon. If neither the facts nor the spec
// name a kind, Build only validates the spec and returns no objects.
func (w *Workload) Build(facts WorkloadFacts) (typed.Desired, error) {
	kind := facts.kind
	if kind.Empty() {
		kind = w.assumedKind()
	}
	document, err := w.buildParent(kind)
	if err != nil || (facts.kind.Empty() && w.Kind == "") {
		return typed.Desired{}, err
	}
	parent := engine.Object{Document: document, HoldsData: w.Template.createsPVCs()}
	return typed.Desired{Main: w.parentID(kind.Kind), Objects: []engine.Object{parent}}, nil
}

// assumedKind returns the kind to build without facts: the newest version of w.Kind, or else any kind that fits.
func (w *Workload) assumedKind() schema.GroupVersionKind {
	if w.Kind == YurtAppSet || (w.Kind == "" && w.PoolSelector != nil) {
		return parentKind(YurtAppSet, workloadV1beta1)
	}
	return parentKind(cmp.Or(w.Kind, UnitedDeployment), workloadV1alpha1)
}

func (w *Workload) buildParent(kind schema.GroupVersionKind) (manifest.Document, error) {
	if err := w.validateKind(kind.Kind); err != nil {
		return manifest.Document{}, err
	}
	template, err := w.Template.withSelector(w.Selector)
	if err != nil {
		return manifest.Document{}, err
	}
	buildSpec := w.v1alpha1Spec
	if kind.Version == workloadV1beta1 {
		buildSpec = w.v1beta1Spec
	}
	spec, err := buildSpec(template)
	if err != nil {
		return manifest.Document{}, err
	}
	if w.PoolSelector != nil {
		spec["nodepoolSelector"] = typed.Fields{"matchLabels": w.PoolSelector}
	}
	spec["revisionHistoryLimit"] = w.RevisionHistoryLimit
	return w.BuildMain(kind, typed.Fields{"spec": spec})
}

func (w *Workload) validateKind(kind string) error {
	if !w.CanUseKind(kind) {
		return typed.InvalidArgument(
			"kind",
			"a UnitedDeployment needs pools, and a YurtAppDaemon needs pool_selector. "+
				"Choose the kind that fits, or remove kind",
		)
	}
	if kind == YurtAppDaemon && w.Template.isStatefulSet() {
		return typed.InvalidArgument(
			"statefulset_spec",
			"on this version of OpenYurt, pool_selector needs a YurtAppDaemon, "+
				"which cannot create StatefulSets. List the pools in pools instead",
		)
	}
	return nil
}

// v1alpha1Spec returns the spec of a UnitedDeployment, a YurtAppDaemon or a v1alpha1 YurtAppSet.
// It modifies the template.
func (w *Workload) v1alpha1Spec(template Template) (typed.Fields, error) {
	spec := typed.Fields{"selector": typed.Fields{"matchLabels": w.Selector}}
	if w.PoolSelector != nil {
		template.Spec["replicas"] = template.replicas()
	} else {
		pools, err := w.topologyPools(template)
		if err != nil {
			return nil, err
		}
		spec["topology"] = typed.Fields{"pools": pools}
		template.Spec["replicas"] = nil // The webhook allows replicas only in the pools.
	}
	// The webhook would default to Always, and then pods could not start on a disconnected edge node.
	for _, container := range object.Maps(template.Spec, "template", "spec", "containers") {
		if object.String(container, "imagePullPolicy") == "" {
			container["imagePullPolicy"] = string(defaultPullPolicy(object.String(container, "image")))
		}
	}
	spec["workloadTemplate"] = template.workloadTemplate(w.Selector)
	return spec, nil
}

func (w *Workload) topologyPools(template Template) ([]typed.Fields, error) {
	var pools []typed.Fields
	for _, name := range w.poolNames() {
		placement := w.Pools[name]
		patch, err := template.patchFor(placement)
		if err != nil {
			return nil, poolError(name, err)
		}
		term := placement.NodeSelectorTerm
		if len(term) == 0 {
			term = defaultNodeSelectorTerm(name)
		}
		pools = append(pools, typed.Fields{
			"name":             name,
			"replicas":         w.replicasIn(name),
			"tolerations":      placement.Tolerations,
			"nodeSelectorTerm": typed.Fields{"matchExpressions": term},
			"patch":            patch,
		})
	}
	return pools, nil
}

func defaultNodeSelectorTerm(pool string) []corev1.NodeSelectorRequirement {
	return []corev1.NodeSelectorRequirement{{Key: poolLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{pool}}}
}

// defaultPullPolicy returns the policy that Kubernetes would give the image.
func defaultPullPolicy(image string) corev1.PullPolicy {
	name := path.Base(image)
	if strings.Contains(name, ":") && !strings.HasSuffix(name, ":latest") {
		return corev1.PullIfNotPresent
	}
	return corev1.PullAlways
}

// v1beta1Spec returns the spec of a YurtAppSet for OpenYurt 1.5 and later.
func (w *Workload) v1beta1Spec(template Template) (typed.Fields, error) {
	var tweaks []typed.Fields
	for _, name := range w.poolNames() {
		placement := w.Pools[name]
		change, err := template.changeFor(name, placement)
		if err != nil {
			return nil, poolError(name, err)
		}
		tweaks = append(tweaks, typed.Fields{
			"pools": []string{name},
			"tweaks": typed.Fields{
				"replicas":        w.replicasIn(name),
				"containerImages": imageTweaks(placement.Images),
				"patches":         change.patchTweaks(),
			},
		})
	}
	workload := typed.Fields{"workloadTemplate": template.workloadTemplate(w.Selector), "workloadTweaks": tweaks}
	return typed.Fields{"pools": w.poolNames(), "workload": workload}, nil
}
