package deletion

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// This file finds what the garbage collector would delete. An owner does not list its dependents, so the search lists
// the objects that need protection, and follows their owner references. Operators hang all kinds of things on custom
// objects, so those get a full search. For most built-in objects, one list of PVCs is enough.

var (
	crds = kube.Resource{GroupVersionKind: object.CRD.WithVersion("v1"), Plural: "customresourcedefinitions"}
	pvs  = kube.Resource{GroupVersionKind: object.PV.WithVersion("v1"), Plural: "persistentvolumes"}
)

func isCustom(live *unstructured.Unstructured) bool {
	return !object.IsBuiltInGroup(kindOf(live).Group)
}

// mayOwn reports whether Kubernetes lets the owner have dependents in a namespace, where "" is the cluster scope.
func mayOwn(owner *unstructured.Unstructured, namespace string) bool {
	return owner.GetNamespace() == "" || owner.GetNamespace() == namespace
}

// addDependents adds the owners' protected dependents to their cascades. It returns the Namespaces and CRDs that they
// own, whose contents would be deleted too.
func (s *search) addDependents(ctx context.Context, owners []doomed) (containers []doomed, _ error) {
	data, err := s.listData(ctx, owners)
	if err != nil {
		return nil, err
	}
	labelled, err := s.listLabelled(ctx, owners)
	if err != nil {
		return nil, err
	}
	byUID := map[types.UID][]doomed{}
	for _, owner := range owners {
		byUID[owner.live.GetUID()] = append(byUID[owner.live.GetUID()], owner)
	}
	for _, candidate := range slices.Concat(data, labelled) {
		isContainer := IsContainer(kindOf(candidate))
		if isDisposable(candidate) || (s.isTarget(candidate) && !isContainer) {
			continue
		}
		ancestors, _, err := s.ancestorsOf(ctx, candidate)
		if err != nil {
			return nil, err
		}
		for i, ancestor := range ancestors {
			if isUnreadable(ancestor) && s.Kinds.KindHoldsData(kindOf(candidate)) {
				s.addDenied(owners, candidate.GetNamespace(), "get on "+kindOf(ancestor).String())
			}
			for _, owner := range byUID[ancestor.GetUID()] {
				if !mayOwn(owner.live, candidate.GetNamespace()) {
					continue
				}
				if isContainer {
					containers = append(containers, doomed{candidate, owner.cascade})
				} else if err := s.addDependent(ctx, owner, candidate, ancestors[:i+1]); err != nil {
					return nil, err
				}
			}
		}
	}
	return s.addOwnedContainers(ctx, containers)
}

// addDependent takes the dependent's ancestors up to and including the owner.
func (s *search) addDependent(
	ctx context.Context, owner doomed, dependent *unstructured.Unstructured, ancestors []*unstructured.Unstructured,
) (err error) {
	holder := max(s.holderByMetadata(dependent), s.holderAmong(ancestors))
	if holder == nobody && s.Kinds.isVolume(kindOf(dependent)) { // The owner itself only goes by cascade.
		holder, err = s.holderOfVolume(ctx, dependent)
	}
	s.add(owner.cascade, dependent, holder)
	return err
}

// addOwnedContainers judges the Namespaces and CRDs themselves. It returns them in full, because a CRD's metadata does
// not name its kind.
func (s *search) addOwnedContainers(ctx context.Context, containers []doomed) (full []doomed, _ error) {
	for _, container := range containers {
		holder := s.holderByMetadata(container.live)
		if slices.Contains(s.Staying, object.IDOf(container.live)) {
			holder = kept
		}
		s.add(container.cascade, container.live, holder)
		if kindOf(container.live) == object.CRD {
			var err error
			container.live, err = s.Client.Get(ctx, crds.At("", container.live.GetName()))
			if apierrors.IsForbidden(err) {
				container.cascade.Unlisted = true
			} else if err != nil {
				return nil, err
			}
		}
		if container.live != nil {
			full = append(full, container)
		}
	}
	return full, nil
}

// listData lists the volumes, Namespaces and CRDs that the owners might own.
func (s *search) listData(ctx context.Context, owners []doomed) (found []*unstructured.Unstructured, _ error) {
	var pvcScopes, clusterScope []string
	for _, owner := range owners {
		namespace := owner.live.GetNamespace()
		isContainer := IsContainer(kindOf(owner.live))
		if !isContainer { // The PVCs of a Namespace are among its contents.
			pvcScopes = append(pvcScopes, namespace)
		}
		if namespace == metav1.NamespaceAll && (isContainer || isCustom(owner.live)) {
			clusterScope = []string{metav1.NamespaceAll}
		}
	}
	query := kube.ListOptions{MetadataOnly: true}
	for _, resource := range []kube.Resource{kube.PVCs, kube.Namespaces, crds, pvs} {
		namespaces := clusterScope
		if resource.Namespaced {
			namespaces = pvcScopes
		}
		objects, denied, err := s.Client.ListInNamespaces(ctx, resource, namespaces, query)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.GroupKind(), err)
		}
		for _, namespace := range denied {
			s.addDenied(owners, namespace, "list on "+resource.Plural)
		}
		found = append(found, objects...)
	}
	return found, nil
}

// listLabelled lists the kept objects and the resources' objects that custom owners might own.
//
// A destroy looks for kept objects only. Operators often adopt an object that their custom object refers to, such as a
// Secret. Terraform destroys that object's resource later, so sparing its owner would leave the owner behind for good.
func (s *search) listLabelled(ctx context.Context, owners []doomed) (found []*unstructured.Unstructured, _ error) {
	var namespaces []string
	for _, owner := range owners {
		if isCustom(owner.live) {
			namespaces = append(namespaces, owner.live.GetNamespace())
		}
	}
	labels := []string{ownership.KeepLabel}
	if s.Intent != Destroy {
		labels = append(labels, ownership.Label)
	}
	for _, label := range labels {
		query := kube.ListOptions{LabelSelector: label, MetadataOnly: true}
		objects, err := s.Client.ListAllKinds(ctx, namespaces, query)
		if err != nil {
			return nil, err
		}
		found = append(found, objects...)
	}
	return found, nil
}

// addDenied records that a missing permission hides whether the custom owners own data in a namespace. That does not
// stop a destroy, which would delete the resource's own data anyway, and must work with the least rights.
func (s *search) addDenied(owners []doomed, namespace, permission string) {
	if s.Intent == Destroy {
		return
	}
	for _, owner := range owners {
		if isCustom(owner.live) && mayOwn(owner.live, namespace) {
			owner.cascade.Denied = append(owner.cascade.Denied, permission)
		}
	}
}

// ancestorsOf returns an object's owners, their owners and so on, nearest first. The object is garbage if
// every chain of owners ends at a deleted object, so the garbage collector is about to delete it.
func (s *search) ancestorsOf(ctx context.Context, live *unstructured.Unstructured) (
	ancestors []*unstructured.Unstructured, isGarbage bool, err error,
) {
	isGarbage = len(live.GetOwnerReferences()) > 0
	seen := map[types.UID]bool{live.GetUID(): true}
	for queue := []*unstructured.Unstructured{live}; len(queue) > 0; queue = queue[1:] {
		for _, reference := range queue[0].GetOwnerReferences() {
			if seen[reference.UID] {
				continue
			}
			seen[reference.UID] = true
			owner, err := s.read(ctx, live.GetNamespace(), reference)
			if err != nil {
				return nil, false, err
			}
			if owner != nil && !object.IsTerminating(owner) {
				isGarbage = isGarbage && len(owner.GetOwnerReferences()) > 0
				ancestors = append(ancestors, owner)
				queue = append(queue, owner)
			}
		}
	}
	return ancestors, isGarbage, nil
}

// isUnreadable reports whether an owner is a placeholder, whose own owners are not known.
func isUnreadable(owner *unstructured.Unstructured) bool { return owner.GetName() == "" }

// read returns nil for an owner that is gone, and a placeholder without a name if the credentials may not read it.
func (s *search) read(ctx context.Context, namespace string, reference metav1.OwnerReference) (
	*unstructured.Unstructured, error,
) {
	if owner, isKnown := s.known[reference.UID]; isKnown {
		return owner, nil
	}
	var owner *unstructured.Unstructured
	resource, err := s.Client.ResolveAnyVersion(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	if err == nil && resource.Namespaced && namespace == "" { // The garbage collector ignores such a reference.
		return nil, nil
	}
	if err == nil {
		owner, err = s.Client.Get(ctx, resource.At(namespace, reference.Name))
	}
	switch {
	case apierrors.IsForbidden(err):
		owner = &unstructured.Unstructured{}
		owner.SetAPIVersion(reference.APIVersion)
		owner.SetKind(reference.Kind)
		owner.SetUID(reference.UID)
	case err != nil && !kube.IsNotServed(err):
		return nil, err
	case owner != nil && owner.GetUID() != reference.UID:
		owner = nil
	}
	s.known[reference.UID] = owner
	return owner, nil
}
