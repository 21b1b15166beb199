package applier

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// emptiedPaths returns the maps and lists of a custom object that the manifest now declares empty. If an apply removes
// the last key of a map, the server makes the map null, and then either stores that or rejects it.
func (r *Request) emptiedPaths() []fieldpath.Path {
	if r.Live == nil || object.IsBuiltInGroup(r.Ref.Group) {
		return nil
	}
	return managedfields.Emptied(r.Live, r.Content, r.Options.FieldManager)
}

// applyEmptied has a dry run merge the rest of the change, and writes that together with the empty values. It must be
// one write, because half of a change can be harmful, such as an emptied selector beside the old rules.
func (r *Request) applyEmptied(
	ctx context.Context, client *kube.Client, paths []fieldpath.Path,
) (kube.Response, error) {
	rest := *r
	rest.Options.DryRun = true
	rest.Content = r.Content.DeepCopy()
	copyValues(paths, r.Live, rest.Content)
	reply, err := rest.applyServerSide(ctx, client)
	if apierrors.IsInvalid(err) { // The error may be about the values that were kept.
		return r.applyServerSide(ctx, client)
	}
	if err != nil {
		return reply, err
	}

	merged := reply.Object
	copyValues(paths, r.Content, merged)
	emptied := fieldpath.NewSet(paths...)
	applied := managedfields.ApplyEntry(merged, r.Options.FieldManager).Fields().RecursiveDifference(emptied)
	merged.SetManagedFields(r.Live.GetManagedFields())
	reply, err = r.writeAsApplied(ctx, client, merged, applied.Union(emptied))
	if err != nil || r.Options.DryRun {
		return reply, err
	}
	r.continueFrom(reply.Object)
	return r.applyServerSide(ctx, client) // A merge patch cannot write a null.
}

func copyValues(paths []fieldpath.Path, from, to *unstructured.Unstructured) {
	for _, path := range paths {
		value, found := managedfields.Lookup(from.Object, path)
		if parent := managedfields.Parent(to.Object, path); found && parent != nil {
			parent[*path[len(path)-1].FieldName] = value
		}
	}
}
