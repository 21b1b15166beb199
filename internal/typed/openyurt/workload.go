package openyurt

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The kinds that put a workload in each of several pools.
const (
	UnitedDeployment = "UnitedDeployment"
	YurtAppSet       = "YurtAppSet"
	YurtAppDaemon    = "YurtAppDaemon"
)

// The versions of those kinds. In the old one, YurtAppSet has the shape of UnitedDeployment.
const oldShape, newShape = "v1alpha1", "v1beta1"

// Workload is a Deployment or StatefulSet in each of several pools. It implements typed.Reconciler.
type Workload struct {
	typed.Meta
	// Kind is empty until a survey has found it, unless it was chosen.
	Kind     string
	Selector map[string]string
	Template Template
	// There are either Pools, by name, or a PoolSelector for the labels of NodePools.
	Pools                map[string]Placement
	PoolSelector         map[string]string
	RevisionHistoryLimit *int64
}

// WorkloadFacts are the kind that the installed OpenYurt has a controller for, and its API version.
type WorkloadFacts struct{ kind, version string }

// WorkloadStatus is what Observe finds.
type WorkloadStatus struct {
	Kind          string
	ReadyReplicas int64
	// Children holds the name of each pool's workload.
	Children map[string]string
}

// resolvedWorkload is a copy of a Workload whose Kind has been filled in from the facts.
type resolvedWorkload struct {
	Workload
	version string
}

func (w *Workload) resolve(facts WorkloadFacts) *resolvedWorkload {
	resolved := &resolvedWorkload{Workload: *w, version: facts.version}
	resolved.Kind = cmp.Or(facts.kind, w.Kind)
	return resolved
}

var _ typed.PreApplier[WorkloadFacts] = (*Workload)(nil)

// Placement is how the workload runs in one pool.
type Placement struct {
	// Replicas is nil for the template's.
	Replicas    *int64
	Tolerations []corev1.Toleration
	// Term is empty for the pool's own nodes.
	Term   []corev1.NodeSelectorRequirement
	Images map[string]string
	// Patch is a strategic merge patch for the pool's workload.
	Patch typed.Fields
}

// Main implements typed.Reconciler.
func (w *Workload) Main() object.ID {
	return w.ID(schema.GroupKind{Group: group, Kind: w.Kind}, w.Name)
}

func (w *Workload) poolNames() []string { return slices.Sorted(maps.Keys(w.Pools)) }

// Suits reports whether a kind can do what the settings ask for.
func (w *Workload) Suits(kind string) bool {
	return kind == YurtAppSet || (kind == YurtAppDaemon) == (w.PoolSelector != nil)
}

// CheckEdits refuses what takes a pool's StatefulSet from its claims, as one that is made later has another name.
func (w *Workload) CheckEdits(before *Workload) error {
	const reason = "whose StatefulSet would be deleted. One that is made later starts with new and empty claims"
	if !before.Template.makesClaims() {
		return nil
	}
	if before.PoolSelector != nil && !maps.Equal(before.PoolSelector, w.PoolSelector) {
		return typed.LosesData("pool_selector", "this may leave out a pool, %s", reason)
	}
	for _, name := range before.poolNames() {
		if _, stays := w.Pools[name]; !stays {
			return typed.LosesData("pools", "this leaves out %s, %s", name, reason)
		}
	}
	return nil
}

// Build implements typed.Reconciler. Without a kind, it only checks the settings.
func (w *Workload) Build(facts WorkloadFacts) (typed.Desired, error) {
	resolved := w.resolve(facts)
	document, _, err := resolved.document()
	if err != nil || resolved.Kind == "" {
		return typed.Desired{}, err
	}
	objects := []engine.Object{{Document: document, HoldsData: w.Template.makesClaims()}}
	return typed.Desired{Main: resolved.Main(), Objects: objects}, nil
}

// PreApply implements typed.PreApplier.
func (w *Workload) PreApply(ctx context.Context, scope *typed.Scope, facts WorkloadFacts, live engine.Snapshot) error {
	resolved := w.resolve(facts)
	declared, err := resolved.manifest()
	if err != nil {
		return err
	}
	return resolved.dropChangedPools(ctx, scope, live[resolved.Main()], declared)
}

// PostApply implements typed.Reconciler.
func (w *Workload) PostApply(ctx context.Context, scope *typed.Scope, facts WorkloadFacts, live engine.Snapshot) error {
	resolved := w.resolve(facts)
	declared, err := resolved.manifest()
	if err != nil {
		return err
	}
	if parent := live[resolved.Main()]; !scope.Shares(parent) {
		if err := errors.Join(checkKept(declared, parent), resolved.undoEdits(ctx, scope, parent)); err != nil {
			return err
		}
	}
	return resolved.awaitRollout(ctx, scope)
}

// manifest returns the object as the engine sends it.
func (w *resolvedWorkload) manifest() (*unstructured.Unstructured, error) {
	document, _, err := w.document()
	if err != nil {
		return nil, err
	}
	object.Normalize(document.Object)
	return document.Object, nil
}

// document also returns what the release would get wrong of it, which is not for a plan to refuse.
func (w *resolvedWorkload) document() (document manifest.Document, flaw, err error) {
	switch {
	case w.Kind != "" && !w.Suits(w.Kind):
		return document, nil, typed.Invalid("kind", "UnitedDeployment goes with pools, and YurtAppDaemon with pool_selector")
	case w.Kind == YurtAppDaemon && w.Template.Kind == object.StatefulSet:
		return document, nil, typed.Invalid("statefulset_spec", "on this release pool_selector needs a YurtAppDaemon, which makes no StatefulSets: list the pools")
	}
	template, err := w.Template.with(w.Selector)
	if err != nil {
		return document, nil, err
	}
	kind := schema.GroupVersionKind{Group: group, Version: oldShape, Kind: cmp.Or(w.Kind, UnitedDeployment)}
	var spec typed.Fields
	if w.Kind == YurtAppSet && w.version != oldShape {
		kind.Version = newShape
		spec, flaw, err = w.newSpec(template)
	} else {
		spec, err = w.oldSpec(template)
	}
	if err != nil {
		return document, nil, err
	}
	spec["revisionHistoryLimit"] = w.RevisionHistoryLimit
	document, err = w.MainDocument(kind, typed.Fields{"spec": spec})
	return document, flaw, err
}

func (w *Workload) replicasIn(pool string) int64 {
	return *cmp.Or(w.Pools[pool].Replicas, w.Template.replicas(), new(int64(1)))
}

// oldSpec is that of a UnitedDeployment or a YurtAppDaemon.
func (w *Workload) oldSpec(template Template) (typed.Fields, error) {
	spec := typed.Fields{"selector": typed.Fields{"matchLabels": w.Selector}}
	var pools []typed.Fields
	for _, name := range w.poolNames() {
		placement := w.Pools[name]
		patch, err := template.patchFor(placement)
		if err != nil {
			return nil, typed.Invalid("pools", "%s: %w", name, err)
		}
		if len(placement.Term) == 0 {
			placement.Term = membersOf(name)
		}
		pools = append(pools, typed.Fields{
			"name": name, "replicas": w.replicasIn(name), "tolerations": placement.Tolerations, "patch": patch,
			"nodeSelectorTerm": typed.Fields{"matchExpressions": placement.Term},
		})
	}
	if w.PoolSelector != nil {
		spec["nodepoolSelector"], template.Spec["replicas"] = typed.Fields{"matchLabels": w.PoolSelector}, w.replicasIn("")
	} else {
		spec["topology"], template.Spec["replicas"] = typed.Fields{"pools": pools}, nil
	}
	// The webhook would say Always, which costs an edge node its pods while it is cut off.
	for _, container := range object.Maps(template.Spec, "template", "spec", "containers") {
		container["imagePullPolicy"] = cmp.Or(object.Text(container, "imagePullPolicy"), usualPullPolicy(object.Text(container, "image")))
	}
	spec["workloadTemplate"] = template.embedded(w.Selector)
	return spec, nil
}

func membersOf(pool string) []corev1.NodeSelectorRequirement {
	return []corev1.NodeSelectorRequirement{{Key: poolLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{pool}}}
}

func usualPullPolicy(image string) string {
	if name := image[strings.LastIndex(image, "/")+1:]; strings.Contains(name, ":") && !strings.HasSuffix(name, ":latest") {
		return string(corev1.PullIfNotPresent)
	}
	return string(corev1.PullAlways)
}

// newSpec is that of a YurtAppSet since OpenYurt 1.5.
func (w *Workload) newSpec(template Template) (spec typed.Fields, flaw, err error) {
	var tweaks []typed.Fields
	for _, name := range w.poolNames() {
		var images []typed.Fields
		for _, container := range slices.Sorted(maps.Keys(w.Pools[name].Images)) {
			images = append(images, typed.Fields{"name": container, "targetImage": w.Pools[name].Images[container]})
		}
		patches, faithful, err := template.tweaksFor(name, w.Pools[name])
		if err != nil {
			return nil, nil, typed.Invalid("pools", "%s: %w", name, err)
		} else if !faithful {
			flaw = typed.Invalid("pools", "%s: the patch removes a field or a list item, which a YurtAppSet would silently keep. "+
				"Leave that out of the template, and add it in the pools that need it", name)
		}
		tweaks = append(tweaks, typed.Fields{
			"pools": []string{name}, "tweaks": typed.Fields{"replicas": w.replicasIn(name), "containerImages": images, "patches": patches},
		})
	}
	spec = typed.Fields{"pools": w.poolNames(), "workload": typed.Fields{"workloadTemplate": template.embedded(w.Selector), "workloadTweaks": tweaks}}
	if w.PoolSelector != nil {
		spec["nodepoolSelector"] = typed.Fields{"matchLabels": w.PoolSelector}
	}
	return spec, flaw, nil
}
