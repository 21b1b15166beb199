package engine

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// copyAnnotations are those in which kubectl, kapp, Banzai's operators and Rancher keep a copy of the whole object.
var copyAnnotations = []string{
	object.LastApplied,
	"kapp.k14s.io/original",
	"kapp.k14s.io/original-diff",
	"kapp.k14s.io/original-diff-md5",
	"banzaicloud.com/last-applied",
	"objectset.rio.cattle.io/applied",
}

// dropCopies removes others' copies of a Secret's values before we write it, or a rotated password would live on there.
func (r *run) dropCopies(ctx context.Context, t *task) error {
	if t.live == nil || (t.id.GroupKind() != object.Secret && !r.writeOnly) {
		return nil
	}
	outgoing := outgoingValues(t)
	if t.action == ownership.Patch && len(outgoing) == 0 { // Its owner needs the copy, which is still current.
		return nil
	}
	removals := map[string]any{}
	for key, text := range t.live.GetAnnotations() {
		quotes := func(value string) bool {
			const shortest = 8 // A shorter value would match by chance.
			encoded := base64.StdEncoding.EncodeToString([]byte(value))
			return len(value) >= shortest && (strings.Contains(text, value) || strings.Contains(text, encoded))
		}
		isCopy := slices.Contains(copyAnnotations, key) || slices.ContainsFunc(outgoing, quotes)
		if isCopy && annotationOf(t.declared, key) == "" && !slices.Contains(marks["annotations"], key) {
			removals[key] = nil
		}
	}
	if len(removals) == 0 {
		return nil
	}
	return r.editMetadata(ctx, t, map[string]any{"annotations": removals})
}

// outgoingValues returns the values that a write replaces.
func outgoingValues(t *task) (values []string) {
	declared := object.SecretData(t.tracked)
	for key, value := range object.SecretData(t.live) {
		if next, isDeclared := declared[key]; isDeclared && next != value {
			values = append(values, value)
		}
	}
	return values
}
