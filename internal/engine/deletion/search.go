package deletion

import (
	"context"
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

// search finds the other objects that would be deleted along with its targets.
type search struct {
	Gate
	targets  []*unstructured.Unstructured
	cascades map[types.UID]*Cascade
	// known caches the objects that were read, so that each owner is read once. A deleted object is nil.
	known map[types.UID]*unstructured.Unstructured
}

func newSearch(g Gate, targets []*unstructured.Unstructured) *search {
	s := &search{
		Gate:     g,
		targets:  targets,
		cascades: map[types.UID]*Cascade{},
		known:    map[types.UID]*unstructured.Unstructured{},
	}
	s.Templates = slices.Clone(g.Templates)
	for _, live := range targets {
		s.cascades[live.GetUID()] = &Cascade{}
		s.known[live.GetUID()] = live
		s.Templates = append(s.Templates, PVCTemplatesOf(live)...)
	}
	return s
}

func (s *search) run(ctx context.Context) (map[types.UID]*Cascade, error) {
	orphans := s.Propagation == metav1.DeletePropagationOrphan
	var containers, owners []*unstructured.Unstructured
	for _, live := range s.targets {
		if IsContainer(kindOf(live)) {
			containers = append(containers, live)
			continue
		}
		if s.Kinds.KindHoldsData(kindOf(live)) || (DeletesItsPVCs(live) && !orphans) {
			s.cascades[live.GetUID()].Data = []object.ID{object.IDOf(live)}
		}
		if !orphans {
			owners = append(owners, live)
		}
	}
	if err := s.addDependents(ctx, owners); err != nil {
		return nil, err
	}
	if err := s.addContents(ctx, containers); err != nil {
		return nil, err
	}
	for _, cascade := range s.cascades {
		for _, ids := range []*[]object.ID{&cascade.Data, &cascade.Foreign, &cascade.Kept} {
			slices.SortFunc(*ids, object.ID.Compare)
			*ids = slices.Compact(*ids)
		}
	}
	return s.cascades, nil
}

// addDependents finds the protected objects that the garbage collector would delete. An owner does not list its
// dependents, so this function lists the protected objects and follows their owner references.
func (s *search) addDependents(ctx context.Context, owners []*unstructured.Unstructured) error {
	candidates, err := s.listCandidates(ctx, owners)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		if isDisposable(candidate) || s.cascades[candidate.GetUID()] != nil {
			continue
		}
		ancestors, _, err := s.ancestorsOf(ctx, candidate)
		if err != nil {
			return err
		}
		for i, ancestor := range ancestors {
			if cascade := s.cascades[ancestor.GetUID()]; cascade != nil {
				s.add(cascade, candidate, s.holderAmong(append(ancestors[:i+1:i+1], candidate)))
			}
		}
	}
	return nil
}

func (s *search) addContents(ctx context.Context, containers []*unstructured.Unstructured) error {
	contents, err := ContentsOf(ctx, s.Client, containers)
	if err != nil {
		return err
	}
	for _, container := range containers {
		for _, inside := range contents[container.GetUID()].Objects {
			if s.known[inside.GetUID()] == nil {
				s.known[inside.GetUID()] = inside
			}
		}
	}
	for _, container := range containers {
		cascade := s.cascades[container.GetUID()]
		cascade.Unlisted = contents[container.GetUID()].Unlisted
		if s.Intent != Destroy { // Outside a destroy, even an empty Namespace or CRD counts as data.
			cascade.Data = []object.ID{object.IDOf(container)}
		}
		holds := containedIn(container)
		cascade.Kept = slices.DeleteFunc(slices.Clone(s.Staying), func(id object.ID) bool { return !holds(id) })
		for _, inside := range contents[container.GetUID()].Objects {
			holder, err := s.holderOfContent(ctx, inside)
			if err != nil {
				return err
			}
			s.add(cascade, inside, holder)
		}
	}
	return nil
}

func (s *search) add(cascade *Cascade, live *unstructured.Unstructured, holder holder) {
	id := object.IDOf(live)
	switch {
	case holder == kept:
		cascade.Kept = append(cascade.Kept, id)
	case holder == foreign:
		cascade.Foreign = append(cascade.Foreign, id)
	case holder == own && s.Kinds.isVolume(id.GroupKind()):
		cascade.Data = append(cascade.Data, id)
	}
}

// isDisposable is true for an object that is being deleted, and for a pod's ephemeral volume.
func isDisposable(live *unstructured.Unstructured) bool {
	controller := metav1.GetControllerOf(live)
	isEphemeral := kindOf(live) == object.PVC && controller != nil && controller.Kind == object.Pod.Kind
	return isEphemeral || live.GetDeletionTimestamp() != nil
}

// holder says who would lose an object if it were deleted. If several values apply, the highest wins.
type holder int

const (
	// nobody is for an object whose deletion needs no protection.
	nobody holder = iota
	own
	foreign
	kept
)

const hookAnnotation = "helm.sh/hook"

// holderByMetadata returns the holder that the object's own labels and annotations show.
func (s *search) holderByMetadata(live *unstructured.Unstructured) holder {
	kind := kindOf(live)
	isDependent := len(live.GetOwnerReferences()) > 0 || kind.String() == "Endpoints"
	switch {
	case s.cascades[live.GetUID()] != nil:
		return own
	case isDependent && !ownership.WasApplied(live): // Its controller has copied the labels.
		return nobody
	case ownership.IsKept(live):
		return kept
	case s.Owns != nil && s.Owns(live):
		return own
	case live.GetAnnotations()[hookAnnotation] != "" && kind != object.PVC: // Helm leaves hooks behind.
		return nobody
	case ownership.IsResource(ownership.OwnerOf(live)) || ownership.ReleaseOf(live) != "":
		return foreign
	case kind == object.Secret && live.GetLabels()["owner"] == "helm":
		return foreign
	default:
		return nobody
	}
}

func (s *search) holderAmong(objects []*unstructured.Unstructured) holder {
	found := nobody
	for _, live := range objects {
		found = max(found, s.holderByMetadata(live))
	}
	return found
}

// holderOfContent returns the holder of an object that would be deleted with its Namespace or CRD.
func (s *search) holderOfContent(ctx context.Context, live *unstructured.Unstructured) (holder, error) {
	id := object.IDOf(live)
	if isDisposable(live) {
		return nobody, nil
	}
	if found := s.holderByMetadata(live); found != nobody {
		return found, nil
	}
	if id.GroupKind() == object.PVC {
		return s.holderOfPVC(ctx, live)
	}
	isHook := live.GetAnnotations()[hookAnnotation] != ""
	if !object.IsBuiltInGroup(id.Group) && len(live.GetOwnerReferences()) == 0 && !isHook {
		return foreign, nil
	}
	return nobody, nil
}

func (s *search) holderOfPVC(ctx context.Context, pvc *unstructured.Unstructured) (holder, error) {
	ancestors, isGarbage, err := s.ancestorsOf(ctx, pvc)
	if err != nil || isGarbage {
		return nobody, err
	}
	if inherited := s.holderAmong(ancestors); inherited != nobody {
		return inherited, nil
	}
	if slices.ContainsFunc(s.Templates, func(t PVCTemplate) bool { return t.Matches(object.IDOf(pvc)) }) {
		return own, nil
	}
	return foreign, nil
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
			if owner != nil && owner.GetDeletionTimestamp() == nil {
				isGarbage = isGarbage && len(owner.GetOwnerReferences()) > 0
				ancestors = append(ancestors, owner)
				queue = append(queue, owner)
			}
		}
	}
	return ancestors, isGarbage, nil
}

// read returns nil for an owner that is gone, and an empty placeholder if the credentials may not read it.
func (s *search) read(ctx context.Context, namespace string, reference metav1.OwnerReference) (
	*unstructured.Unstructured, error,
) {
	if owner, isKnown := s.known[reference.UID]; isKnown {
		return owner, nil
	}
	var owner *unstructured.Unstructured
	resource, err := s.Client.ResolveAnyVersion(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	if err == nil {
		owner, err = s.Client.Get(ctx, resource.At(namespace, reference.Name))
	}
	switch {
	case apierrors.IsForbidden(err):
		owner = &unstructured.Unstructured{}
		owner.SetUID(reference.UID)
	case err != nil && !kube.IsNotServed(err):
		return nil, err
	case owner != nil && owner.GetUID() != reference.UID:
		owner = nil
	}
	s.known[reference.UID] = owner
	return owner, nil
}
