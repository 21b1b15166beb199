package engine

import (
	"context"
	"crypto/rand"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The marks on cluster objects. Like the inventory, they must stay readable by later releases.
const (
	// FieldManager is the name under which we write.
	FieldManager = "kubewright"
	// commonManager leaves the marks in place on a common object that some resource owns.
	commonManager = "kubewright.io/common"
	// OwnerLabel holds the id of the resource that owns the object.
	OwnerLabel = "kubewright.io/owner"
	// Nobody is the owner of what we made but no state tracks. Whoever declares it may resume it.
	Nobody = "none"
	// keepLabel is on objects that outlive their resource, so that their Namespace does too.
	keepLabel = "kubewright.io/keep"
	// identitiesAnnotation holds a hash of the names that the owner declared when it last wrote.
	identitiesAnnotation = "kubewright.io/identities"
)

var markPaths = []object.Path{
	object.MustParsePath(".metadata.labels" + object.KeyPath(OwnerLabel)),
	object.MustParsePath(".metadata.labels" + object.KeyPath(keepLabel)),
	object.MustParsePath(".metadata.annotations" + object.KeyPath(identitiesAnnotation)),
}

// NewOwner returns the id of a new resource.
func NewOwner() string { return strings.ToLower(rand.Text()[:ownerLength]) }

const ownerLength = 20

// IsOwner reports whether a mark is the id of a resource.
func IsOwner(mark string) bool { return len(mark) == ownerLength }

// managerOf returns the field manager for objects of a mode.
func (r *run) managerOf(mode Mode, common bool) string {
	switch {
	case common:
		return commonManager
	case mode == Patched:
		return r.patchManager()
	default:
		return FieldManager
	}
}

// patchManager differs for each resource, as several may patch one object.
func (r *run) patchManager() string { return FieldManager + "-" + r.inventory.Owner }

func ownerOf(live *unstructured.Unstructured) string {
	return object.Text(live.Object, "metadata", "labels", OwnerLabel)
}

func isMarkedKept(live *unstructured.Unstructured) bool {
	return object.Text(live.Object, "metadata", "labels", keepLabel) != ""
}

// dropMarks lets an object that was exported from a cluster be declared again.
func dropMarks(u *unstructured.Unstructured) {
	delete(object.Map(u.Object, "metadata", "labels"), OwnerLabel)
	delete(object.Map(u.Object, "metadata", "labels"), keepLabel)
	delete(object.Map(u.Object, "metadata", "annotations"), identitiesAnnotation)
}

func (r *run) addMarks(u *unstructured.Unstructured) {
	dropMarks(u)
	// These fail only if labels or annotations is no map, which manifest has ruled out.
	_ = unstructured.SetNestedField(u.Object, r.inventory.Owner, "metadata", "labels", OwnerLabel)
	_ = unstructured.SetNestedField(u.Object, r.identities, "metadata", "annotations", identitiesAnnotation)
	if r.keeps(u) {
		_ = unstructured.SetNestedField(u.Object, "true", "metadata", "labels", keepLabel)
	}
}

// editMetadata changes marks and nothing else, on the very version of the object that we judged.
func (r *run) editMetadata(ctx context.Context, t *task, metadata map[string]any) error {
	metadata["resourceVersion"] = t.live.GetResourceVersion()
	reply, err := r.client.Merge(ctx, t.ref, map[string]any{"metadata": metadata}, kube.WriteOptions{Manager: FieldManager})
	if err == nil {
		t.live = reply.Object
	}
	return err
}

func (r *run) syncKeepLabel(ctx context.Context, t *task) error {
	if isMarkedKept(t.live) == r.keeps(t.live) {
		return nil
	}
	labels := map[string]any{keepLabel: nil}
	if r.keeps(t.live) {
		labels[keepLabel] = "true"
	}
	return r.editMetadata(ctx, t, map[string]any{"labels": labels})
}

// release makes an object nobody's business, so that taking it again needs if_exists = "adopt".
func (r *run) release(ctx context.Context, t *task) error {
	return r.editMetadata(ctx, t, map[string]any{
		"labels":      map[string]any{OwnerLabel: nil, keepLabel: "true"},
		"annotations": map[string]any{identitiesAnnotation: nil},
	})
}

// abandon leaves an object for the next resource that declares it.
func (r *run) abandon(ctx context.Context, t *task) error {
	return r.editMetadata(ctx, t, map[string]any{"labels": map[string]any{OwnerLabel: Nobody}})
}
