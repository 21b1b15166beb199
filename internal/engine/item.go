package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// item is one object in a plan. For an object that is only recorded, declared is nil.
type item struct {
	id     object.ID
	origin string
	// namespace is where the object goes if its kind is namespaced.
	namespace string
	// scopeUnknown is true if id assumes that the kind is namespaced, and only discovery can confirm that.
	scopeUnknown bool

	role      Role
	wave      int
	sensitive bool
	holdsData bool
	skipTaint bool
	// writeOnlyVersion is nil unless the content is write-only.
	writeOnlyVersion *string

	// source is the normalized manifest. In declared, its nulls are resolved.
	source, declared *unstructured.Unstructured
	// former is the manifest that the record's digest is of, if that is an inventory.FormerManifest that differs from
	// declared. The object then counts as unchanged.
	former *unstructured.Unstructured
	// inRelease is true for an object of a Helm release.
	inRelease bool
	// tracked is the declared object without its ignored fields.
	tracked      *unstructured.Unstructured
	ignored      []object.Path
	expectations []readiness.Rule
	// digest differs from exactDigest only if it is that of former.
	digest, exactDigest string

	// previous is the object's record from the last run, or nil. It is stored under previousID.
	previous   *inventory.Record
	previousID object.ID
	changed    bool
}

func (it *item) isShared() bool { return it.role == Share || it.role == Ensure }

func (it *item) hadMode(mode inventory.Mode) bool {
	return it.previous != nil && it.previous.Mode == mode
}

func (it *item) computeDigest(salt string) {
	it.tracked, it.exactDigest = it.track(it.declared)
	it.digest = it.exactDigest
	if it.previous == nil {
		it.changed = true
		return
	}
	if it.previous.Exact != "" && it.previous.Exact != drift.Hash(salt, it.exactDigest) {
		it.changed = true
		return
	}
	if it.previous.Exact != it.previous.Digest {
		it.matchFormerManifest(salt)
	}
	it.changed = it.previous.Digest != drift.Hash(salt, it.digest)
}

// matchFormerManifest keeps the digest that an earlier version of the provider stored for the same source, so that
// upgrading the provider changes no object.
func (it *item) matchFormerManifest(salt string) {
	if !it.inRelease && !object.HasNulls(it.source.Object) {
		return
	}
	former := inventory.FormerManifest(it.source, it.inRelease)
	if reflect.DeepEqual(former, it.declared) {
		return
	}
	if tracked, digest := it.track(former); it.previous.Digest == drift.Hash(salt, digest) {
		it.former = former
		it.tracked = tracked
		it.digest = digest
	}
}

// track returns a manifest without its ignored fields, and the digest of that.
func (it *item) track(manifest *unstructured.Unstructured) (tracked *unstructured.Unstructured, digest string) {
	tracked = manifest
	if len(it.ignored) > 0 {
		tracked = manifest.DeepCopy()
		for _, path := range it.ignored {
			path.Remove(tracked.Object)
		}
	}
	if it.writeOnlyVersion != nil {
		return tracked, digestOf([]any{*it.writeOnlyVersion, manifest.GetAPIVersion(), it.ignored})
	}
	return tracked, digestOf(tracked.Object)
}

// isOutdated reports whether an earlier version of the provider may have left the object other than it is declared.
// The repair could restart pods or recreate the object, so it waits for the manifest's next change.
func (it *item) isOutdated() bool {
	return !it.changed && it.previous.MayBeOutdated() && (it.former != nil || len(it.previous.Leftovers) > 0)
}

func (it *item) revision() int {
	switch {
	case it.previous == nil:
		return 1
	case it.changed:
		return it.previous.Revision + 1
	default:
		return it.previous.Revision
	}
}

// changedImmutables returns the immutable fields that differ from the last applied manifest.
func (it *item) changedImmutables(salt string) []string {
	if !it.changed || !it.hadMode(inventory.Owned) || it.previous.Digest == "" {
		return nil
	}
	return immutable.ChangedSince(it.previous.Immutable, salt, it.tracked)
}

func digestOf(value any) string { return fmt.Sprintf("%x", sha256.Sum256(canonicalJSON(value))) }

// canonicalJSON relies on encoding/json to sort the keys. The values came from JSON, so they always encode.
func canonicalJSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// scopes works out which kinds are namespaced without asking the cluster.
type scopes struct {
	defaultNamespace string
	isRelease        bool
	// crds are those in the declaration.
	crds map[schema.GroupKind]object.CRDInfo
	// namespaced has the kinds whose scope the inventory or the declaration shows.
	namespaced map[schema.GroupKind]bool
}

func newScopes(declaration Declaration, prior inventory.Inventory) scopes {
	s := scopes{
		defaultNamespace: cmp.Or(declaration.Namespace, metav1.NamespaceDefault),
		isRelease:        declaration.helmRelease() != "",
		crds:             map[schema.GroupKind]object.CRDInfo{},
		namespaced:       map[schema.GroupKind]bool{},
	}
	for id, record := range prior.Records {
		s.namespaced[id.GroupKind()] = record.Namespaced
	}
	for _, o := range declaration.Objects {
		if crd, ok := object.ParseCRD(o.Object); ok {
			s.crds[crd.Kind] = crd
		}
		id := object.IDOf(o.Object)
		if declaration.Namespace == "" && id.Namespace == "" && !object.IsBuiltInGroup(id.Group) {
			s.namespaced[id.GroupKind()] = false
		}
	}
	return s
}

// location returns where an object lives. A manifest may give a namespace to a cluster-scoped custom
// object. That namespace is part of the object's name in the plan, but not of its location.
func (s scopes) location(id object.ID) object.ID {
	if namespaced, known := s.namespaced[id.GroupKind()]; known && !namespaced {
		id.Namespace = ""
	}
	return id
}

func (s scopes) newItem(o Object) (*item, error) {
	id := object.IDOf(o.Object)
	it := &item{
		id:               id,
		origin:           o.Origin,
		namespace:        cmp.Or(id.Namespace, s.defaultNamespace),
		role:             o.Role,
		wave:             o.Wave,
		sensitive:        o.Sensitive || o.WriteOnlyVersion != nil || id.GroupKind() == object.Secret,
		holdsData:        o.HoldsData,
		skipTaint:        o.SkipTaint,
		writeOnlyVersion: o.WriteOnlyVersion,
		source:           o.Object,
		inRelease:        s.isRelease,
	}
	namespaced, known := object.BuiltInScope(id.GroupKind())
	if crd, ok := s.crds[id.GroupKind()]; ok {
		version := o.Object.GroupVersionKind().Version
		if !slices.Contains(crd.Served, version) {
			served := strings.Join(crd.Served, ", ")
			return nil, fmt.Errorf("%s: the CRD of %s serves %s, not %s", it.origin, id.GroupKind(), served, version)
		}
		namespaced, known = crd.Namespaced, true
	} else if !known && id.Namespace == "" {
		namespaced, known = s.namespaced[id.GroupKind()]
		it.scopeUnknown = !known
	}
	it.id.Namespace = it.namespace
	if known && !namespaced {
		it.id.Namespace = ""
	}
	it.source.SetNamespace("")
	it.declared = ssa.ResolveNulls(it.source)
	return it, nil
}
