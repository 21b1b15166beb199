package deletion

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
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

func (s *search) isTarget(live *unstructured.Unstructured) bool {
	return s.cascades[live.GetUID()] != nil
}

// doomed is an object that the deletion of a target would delete, with that target's cascade.
type doomed struct {
	live    *unstructured.Unstructured
	cascade *Cascade
}

func (s *search) run(ctx context.Context) (map[types.UID]*Cascade, error) {
	orphans := s.Propagation == metav1.DeletePropagationOrphan
	var targets []doomed
	for _, live := range s.targets {
		cascade := s.cascades[live.GetUID()]
		isContainer := IsContainer(kindOf(live))
		if !isContainer && (s.Kinds.KindHoldsData(kindOf(live)) || (DeletesItsPVCs(live) && !orphans)) {
			cascade.Data = []object.ID{object.IDOf(live)}
		}
		if isContainer || !orphans {
			targets = append(targets, doomed{live, cascade})
		}
	}
	if err := s.follow(ctx, targets); err != nil {
		return nil, err
	}
	for _, cascade := range s.cascades {
		for _, ids := range []*[]object.ID{&cascade.Data, &cascade.Foreign, &cascade.Kept} {
			slices.SortFunc(*ids, object.ID.Compare)
			*ids = slices.Compact(*ids)
		}
		slices.Sort(cascade.Denied)
		cascade.Denied = slices.Compact(cascade.Denied)
	}
	return s.cascades, nil
}

// follow fills the cascades. An object may own a Namespace or CRD, whose contents may own more, so it goes in rounds.
func (s *search) follow(ctx context.Context, objects []doomed) error {
	type visit struct {
		uid     types.UID
		cascade *Cascade
	}
	visited := map[visit]bool{}
	isRepeat := func(d doomed) bool {
		key := visit{d.live.GetUID(), d.cascade}
		wasVisited := visited[key]
		visited[key] = true
		return wasVisited
	}
	for objects = slices.DeleteFunc(objects, isRepeat); len(objects) > 0; {
		owned, err := s.addDependents(ctx, objects)
		if err != nil {
			return err
		}
		containers := slices.DeleteFunc(objects, func(d doomed) bool { return !IsContainer(kindOf(d.live)) })
		custom, err := s.addContents(ctx, append(containers, slices.DeleteFunc(owned, isRepeat)...))
		if err != nil {
			return err
		}
		objects = slices.DeleteFunc(custom, isRepeat)
	}
	return nil
}

// addContents adds the protected objects in Namespaces and CRDs to their cascades. It returns the objects of the CRDs,
// whose dependents may be anywhere. Those of a Namespace's objects are in that Namespace.
func (s *search) addContents(ctx context.Context, containers []doomed) (custom []doomed, _ error) {
	var objects []*unstructured.Unstructured
	for _, container := range containers {
		objects = append(objects, container.live)
	}
	contents, err := ContentsOf(ctx, s.Client, objects)
	if err != nil {
		return nil, err
	}
	for _, inside := range contents {
		for _, live := range inside.Objects {
			if s.known[live.GetUID()] == nil {
				s.known[live.GetUID()] = live
			}
		}
	}
	for _, container := range containers {
		cascade := container.cascade
		inside := contents[container.live.GetUID()]
		cascade.Unlisted = cascade.Unlisted || inside.Unlisted
		if s.Intent != Destroy { // Outside a destroy, even an empty Namespace or CRD counts as data.
			cascade.Data = append(cascade.Data, object.IDOf(container.live))
		}
		holds := containedIn(container.live)
		for _, id := range s.Staying {
			if holds(id) {
				cascade.Kept = append(cascade.Kept, id)
			}
		}
		for _, live := range inside.Objects {
			holder, err := s.holderOfContent(ctx, live)
			if err != nil {
				return nil, err
			}
			s.add(cascade, live, holder)
			if kindOf(container.live) == object.CRD && !isDisposable(live) {
				custom = append(custom, doomed{live, cascade})
			}
		}
	}
	return custom, nil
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
	return isEphemeral || object.IsTerminating(live)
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
	case s.isTarget(live):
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
	if isDisposable(live) {
		return nobody, nil
	}
	if found := s.holderByMetadata(live); found != nobody {
		return found, nil
	}
	if kindOf(live) == object.PVC {
		return s.holderOfVolume(ctx, live)
	}
	isHook := live.GetAnnotations()[hookAnnotation] != ""
	if isCustom(live) && len(live.GetOwnerReferences()) == 0 && !isHook {
		return foreign, nil
	}
	return nobody, nil
}

func (s *search) holderOfVolume(ctx context.Context, volume *unstructured.Unstructured) (holder, error) {
	ancestors, isGarbage, err := s.ancestorsOf(ctx, volume)
	if err != nil || isGarbage {
		return nobody, err
	}
	if inherited := s.holderAmong(ancestors); inherited != nobody {
		return inherited, nil
	}
	if slices.ContainsFunc(s.Templates, func(t PVCTemplate) bool { return t.Matches(object.IDOf(volume)) }) {
		return own, nil
	}
	return foreign, nil
}
