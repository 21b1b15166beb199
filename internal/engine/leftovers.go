package engine

import (
	"context"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Server-side apply removes only fields that we own, so it can be refused for a field that we never
// declared: a default rollingUpdate beside our Recreate, or a value that somebody set beside our
// valueFrom. The way out is to give the smallest structure around the clash exactly its declared value.

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	// tooWide matches what holds too many of others' fields to be replaced, and paths with map keys.
	tooWide = regexp.MustCompile(`(^|\.spec|\.template|\.jobTemplate|[cC]ontainers\[\*\])$|\.metadata|\[[^*]`)
)

// leftovers is a merge patch that replaces some structures of a live object.
type leftovers struct {
	structures []string
	patch      map[string]any
}

// findLeftovers returns nil unless the server confirms that a replacement would end the rejection.
func (r *run) findLeftovers(ctx context.Context, t *task, rejection error) *leftovers {
	if t.live == nil || t.action == ownership.Patch || t.common || !object.IsBuiltInGroup(t.id.Group) {
		return nil
	}
	for levels := 1; levels <= 2; levels++ {
		var structures []string
		for _, cause := range causesOf(rejection) {
			structures = append(structures, enclosing(cause.Field, levels))
		}
		if len(structures) == 0 || slices.ContainsFunc(structures, tooWide.MatchString) {
			return nil
		}
		found := replacing(slices.Compact(slices.Sorted(slices.Values(structures))), t.live, r.content(t))
		if found == nil {
			continue
		}
		if _, err := r.client.Merge(ctx, t.ref, found.patch, kube.WriteOptions{Manager: ownership.FieldManager, DryRun: true}); err == nil {
			return found
		}
	}
	return nil
}

// enclosing goes up from a field, but not out of a list item: the list's other items are others'.
// The server's positions are those of the merged list, so they are left open.
func enclosing(field string, levels int) string {
	path := "." + listIndex.ReplaceAllString(field, "[*]")
	for ; levels > 0 && path != "" && !strings.HasSuffix(path, "]"); levels-- {
		path = path[:strings.LastIndex(path, ".")]
	}
	return path
}

// replacing returns nil if the live object has the declared structures already.
func replacing(structures []string, live, declared *unstructured.Unstructured) *leftovers {
	replaced := live.DeepCopy()
	for _, structure := range structures {
		path, err := object.ParsePath(structure)
		if err != nil {
			return nil
		}
		path.Carry(declared.Object, declared.Object, replaced.Object)
	}
	found := &leftovers{structures: structures}
	patch, err := jsonpatch.CreateMergePatch(canonicalJSON(live.Object), canonicalJSON(replaced.Object))
	if err != nil || json.Unmarshal(patch, &found.patch) != nil || len(found.patch) == 0 {
		return nil
	}
	found.patch["metadata"] = map[string]any{"resourceVersion": live.GetResourceVersion()}
	return found
}

func (l *leftovers) describe(id object.ID) string {
	return id.String() + ": " + strings.Join(l.structures, ", ")
}

func (r *run) clearLeftovers(ctx context.Context, t *task, found *leftovers) error {
	reply, err := r.client.Merge(ctx, t.ref, found.patch, kube.WriteOptions{Manager: ownership.FieldManager})
	if err != nil {
		return err
	}
	r.warn(leftoversSummary, found.describe(t.id))
	t.live, t.patchedOutsideApply = reply.Object, true
	return r.send(ctx, t, r.content(t))
}
