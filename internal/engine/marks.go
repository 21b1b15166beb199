package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The engine's own marks, beside those of the package ownership. Later releases must be able to read them.
const (
	// commonManager leaves the marks in place on a common object that some resource owns.
	commonManager = "kubewright.io/common"
	// identitiesAnnotation holds a hash of the names that the owner declared when it last wrote.
	identitiesAnnotation = "kubewright.io/identities"
	// writerAnnotation is on a common object, and holds the id of the resource that wrote it last.
	writerAnnotation = "kubewright.io/last-writer"
	// unfinishedLabel is on a create's first object, its anchor, until the create has succeeded.
	unfinishedLabel = "kubewright.io/unfinished"
	// anchorAnnotation is on that create's other objects, and names the anchor.
	anchorAnnotation = "kubewright.io/anchor"
	// journalAnnotation holds a journal.
	journalAnnotation = "kubewright.io/journal"
)

var marks = map[string][]string{
	"labels":      {ownership.Label, ownership.KeepLabel, unfinishedLabel},
	"annotations": {identitiesAnnotation, writerAnnotation, anchorAnnotation, journalAnnotation, heartbeat.Annotation},
}

var markPaths = func() (paths []object.Path) {
	for field, keys := range marks {
		for _, key := range keys {
			paths = append(paths, object.MustParsePath(".metadata."+field+object.KeyPath(key)))
		}
	}
	return paths
}()

// managerOf returns the field manager for objects of a mode.
func (r *run) managerOf(mode Mode, common bool) string {
	switch {
	case common:
		return commonManager
	case mode == Patched:
		return r.patchManager()
	default:
		return ownership.FieldManager
	}
}

// patchManager differs for each resource, as several may patch one object.
func (r *run) patchManager() string { return ownership.FieldManager + "-" + r.inventory.Owner }

// unfinishedMark is empty unless the object is the anchor of an unfinished create.
func unfinishedMark(u *unstructured.Unstructured) string {
	return object.Text(u.Object, "metadata", "labels", unfinishedLabel)
}

func annotationOf(u *unstructured.Unstructured, key string) string {
	return object.Text(u.Object, "metadata", "annotations", key)
}

// setMark fails only if labels or annotations is no map, which manifest has ruled out.
func setMark(u *unstructured.Unstructured, field, key, value string) {
	_ = unstructured.SetNestedField(u.Object, value, "metadata", field, key)
}

// dropMarks lets an object that was exported from a cluster be declared again.
func dropMarks(u *unstructured.Unstructured) {
	for field, keys := range marks {
		for _, key := range keys {
			delete(object.Map(u.Object, "metadata", field), key)
		}
	}
}

func (r *run) addMarks(u *unstructured.Unstructured) {
	dropMarks(u)
	setMark(u, "labels", ownership.Label, r.inventory.Owner)
	setMark(u, "annotations", identitiesAnnotation, r.identities)
	if r.keeps(u) {
		setMark(u, "labels", ownership.KeepLabel, "true")
	}
}

// editMetadata changes marks and nothing else, on the very version of the object that we judged.
func (r *run) editMetadata(ctx context.Context, t *task, metadata map[string]any) error {
	metadata["resourceVersion"] = t.live.GetResourceVersion()
	options := kube.WriteOptions{Manager: ownership.FieldManager}
	reply, err := r.client.Merge(ctx, t.ref, map[string]any{"metadata": metadata}, options)
	if err == nil {
		t.live = reply.Object
	}
	return err
}

func (r *run) syncKeepLabel(ctx context.Context, t *task) error {
	if ownership.IsKept(t.live) == r.keeps(t.live) {
		return nil
	}
	labels := map[string]any{ownership.KeepLabel: nil}
	if r.keeps(t.live) {
		labels[ownership.KeepLabel] = "true"
	}
	return r.editMetadata(ctx, t, map[string]any{"labels": labels})
}

// release makes an object nobody's business, so that taking it again needs if_exists = "adopt".
func (r *run) release(ctx context.Context, t *task) error {
	metadata := map[string]any{}
	for field, keys := range marks {
		removals := map[string]any{}
		for _, key := range keys {
			removals[key] = nil
		}
		metadata[field] = removals
	}
	object.Map(metadata, "labels")[ownership.KeepLabel] = "true"
	return r.editMetadata(ctx, t, metadata)
}

// abandon leaves an object for the next resource that declares it.
func (r *run) abandon(ctx context.Context, t *task) error {
	return r.editMetadata(ctx, t, map[string]any{"labels": map[string]any{ownership.Label: ownership.Nobody}})
}
