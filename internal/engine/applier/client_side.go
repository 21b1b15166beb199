package applier

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilwait "k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// ClientSideManager owns the fields of a client-side apply until they are handed to the request's field manager. It
// stays in managedFields only if the process was killed in between.
const ClientSideManager = "kubewright.io/client-side"

// applyClientSide merges the manifest with the live object here, and writes the result with a create or a patch. That
// is a single change to the spec, so it causes a single rollout. It then records the fields as applied, so that drift
// and later removals work as for any other object.
func (r *Request) applyClientSide(ctx context.Context, client *kube.Client) (kube.Response, error) {
	merged, applied, err := merge(r.Live, r.Content, r.Options.FieldManager)
	if err != nil {
		return kube.Response{}, r.explain(ctx, client)
	}
	return r.writeAsApplied(ctx, client, merged, applied)
}

func (r *Request) writeAsApplied(
	ctx context.Context, client *kube.Client, merged *unstructured.Unstructured, applied *fieldpath.Set,
) (kube.Response, error) {
	reply, err := r.write(ctx, client, merged)
	if err == nil {
		reply.Object, err = r.recordAsApplied(ctx, client, reply.Object, applied)
	}
	return reply, err
}

var errCannotMerge = errors.New("it has repeated list keys, and cannot be merged with the live object. " +
	"Give each item of its lists a key of its own")

// explain has the server say what is wrong with a manifest that cannot be merged. The library's error quotes values.
func (r *Request) explain(ctx context.Context, client *kube.Client) error {
	options := r.Options
	options.DryRun = true
	_, err := client.Apply(ctx, r.Ref, withoutRepeats(r.Content).Object, options)
	return cmp.Or(err, errCannotMerge)
}

func (r *Request) write(
	ctx context.Context, client *kube.Client, merged *unstructured.Unstructured,
) (kube.Response, error) {
	options := kube.WriteOptions{FieldManager: ClientSideManager, DryRun: r.Options.DryRun}
	if r.Live == nil {
		merged.SetResourceVersion("")
		reply, err := client.Create(ctx, r.Ref, merged.Object, options)
		if apierrors.IsAlreadyExists(err) { // The caller expects the error of a failed precondition.
			resource := schema.GroupResource{Group: r.Ref.Group, Resource: r.Ref.Plural}
			err = apierrors.NewConflict(resource, r.Ref.Name, err)
		}
		return reply, err
	}
	patch := &unstructured.Unstructured{Object: ssa.MergePatch(r.Live, merged)}
	patch.SetResourceVersion(r.Content.GetResourceVersion())
	return client.MergePatch(ctx, r.Ref, patch.Object, options)
}

// conflictRetries has no delay, because each attempt starts from a fresh read.
var conflictRetries = utilwait.Backoff{Steps: 20}

func (r *Request) recordAsApplied(
	ctx context.Context, client *kube.Client, written *unstructured.Unstructured, applied *fieldpath.Set,
) (*unstructured.Unstructured, error) {
	entriesOf := func(u *unstructured.Unstructured) []any {
		return managedfields.AsApplied(u, ClientSideManager, r.Options.FieldManager, applied)
	}
	if r.Options.DryRun {
		return written, unstructured.SetNestedSlice(written.Object, entriesOf(written), "metadata", "managedFields")
	}
	var err error
	// The library's own result is not used, because it would replace a context's error with an earlier conflict.
	_ = retry.RetryOnConflict(conflictRetries, func() error {
		current := written
		if err != nil {
			if current, err = client.Get(ctx, r.Ref); err != nil || current == nil {
				return err
			}
		}
		var reply kube.Response
		if reply, err = r.setManagedFields(ctx, client, current, entriesOf(current)); err == nil {
			written = reply.Object
		}
		return err
	})
	if err == nil || apierrors.IsNotFound(err) { // A Job with a TTL may be gone already.
		return written, nil
	}
	return nil, &unrecordedError{err}
}

// unrecordedError hides the status of its cause, so that no caller takes a stored write for a rejected one.
type unrecordedError struct{ cause error }

func (e *unrecordedError) Error() string {
	return "it was written, but its managedFields could not be updated. Apply again: " + e.cause.Error()
}
