// Package applier sends one object to the API server with the effect of a server-side apply, even where the server
// would refuse that apply but accept the same manifest from Helm 3.
package applier

import (
	"context"
	"path"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Request is one apply.
type Request struct {
	Ref kube.Ref
	// Live is nil if the object does not exist.
	Live *unstructured.Unstructured
	// Content is the manifest. If it has a resourceVersion, that is a precondition of the write.
	Content *unstructured.Unstructured
	Options kube.WriteOptions
}

// Apply writes the object. An ordinary manifest costs one request. Apply does not modify the request's objects.
func Apply(ctx context.Context, client *kube.Client, r Request) (kube.Response, error) {
	reply, err := r.apply(ctx, client)
	if !kube.IsMissingVersion(err) || r.Live == nil || r.Options.DryRun {
		return reply, err
	}
	if err := r.replaceDroppedVersions(ctx, client); err != nil {
		return kube.Response{}, err
	}
	return r.apply(ctx, client)
}

func (r *Request) apply(ctx context.Context, client *kube.Client) (kube.Response, error) {
	if paths := r.emptiedPaths(); len(paths) > 0 {
		return r.applyEmptied(ctx, client, paths)
	}
	return r.applyServerSide(ctx, client)
}

func (r *Request) applyServerSide(ctx context.Context, client *kube.Client) (kube.Response, error) {
	for {
		reply, err := client.Apply(ctx, r.Ref, r.Content.Object, r.Options)
		if !kube.IsRejection(err) {
			return reply, err
		}
		r.Content = r.Content.DeepCopy()
		if isKnownKind(r.Content) && isAboutListKeys(err) {
			return r.applyClientSide(ctx, client)
		}
		if object.IsBuiltInGroup(r.Ref.Group) || !ssa.DropRejectedNulls(err, r.Content.Object) {
			return reply, err
		}
	}
}

// isKnownKind reports whether client-go has the kind's schema. Other kinds need no client-side apply: the server
// rejects repeated keys in a custom object however it is written.
func isKnownKind(u *unstructured.Unstructured) bool {
	return scheme.Scheme.Recognizes(u.GroupVersionKind())
}

var listKeyProblem = regexp.MustCompile(`duplicate entries for key|associative list with keys`)

func isAboutListKeys(rejection error) bool {
	return apierrors.ReasonForError(rejection) == "" && listKeyProblem.MatchString(rejection.Error())
}

// replaceDroppedVersions rewrites the entries of managedFields whose API version the CRD no longer serves. The server
// converts the object to the version of each entry, so one such entry blocks every apply. All must go in one patch: the
// server discards the managedFields of a patch that still has one.
func (r *Request) replaceDroppedVersions(ctx context.Context, client *kube.Client) error {
	repaired := r.Live.DeepCopy()
	for _, entry := range managedfields.Entries(r.Live) {
		ref := r.Ref
		ref.Version = path.Base(entry.APIVersion())
		served, err := client.Get(ctx, ref)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if served == nil {
			entries := managedfields.ReplaceVersion(repaired, entry.APIVersion(), r.Content.GetAPIVersion())
			object.Map(repaired.Object, "metadata")["managedFields"] = entries
		}
	}
	entries, _ := object.Field(repaired.Object, "metadata", "managedFields").([]any)
	reply, err := r.setManagedFields(ctx, client, r.Live, entries)
	if err == nil {
		r.continueFrom(reply.Object)
	}
	return err
}

// continueFrom moves the request's precondition past a write that prepared for it.
func (r *Request) continueFrom(live *unstructured.Unstructured) {
	r.Live = live
	if r.Content.GetResourceVersion() != "" {
		r.Content = r.Content.DeepCopy()
		r.Content.SetResourceVersion(live.GetResourceVersion())
	}
}

// setManagedFields fails with a conflict if the object is no longer as it was read.
func (r *Request) setManagedFields(
	ctx context.Context, client *kube.Client, read *unstructured.Unstructured, entries []any,
) (kube.Response, error) {
	metadata := map[string]any{"managedFields": entries, "resourceVersion": read.GetResourceVersion()}
	return client.MergePatch(ctx, r.Ref, map[string]any{"metadata": metadata}, r.Options)
}
