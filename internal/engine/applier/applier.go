// Package applier sends one object to the API server with the effect of a server-side apply, even where the server
// would refuse that apply but accept the same manifest from Helm 3.
package applier

import (
	"context"
	"regexp"
	"strings"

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
	if patch := r.emptyingPatch(); patch != nil {
		reply, err := client.MergePatch(ctx, r.Ref, patch, r.Options)
		switch {
		case apierrors.IsInvalid(err): // The object may be valid only with the rest of the change.
		case err != nil || r.Options.DryRun: // A dry run cannot build on another.
			return reply, err
		default:
			r.continueFrom(reply.Object)
		}
	}
	for {
		reply, err := client.Apply(ctx, r.Ref, r.Content.Object, r.Options)
		if !kube.IsRejection(err) {
			return reply, err
		}
		r.Content = r.Content.DeepCopy()
		switch version := r.missingVersion(err); {
		case version != "":
			if err := r.replaceVersion(ctx, client, version); err != nil {
				return kube.Response{}, err
			}
		case isKnownKind(r.Content) && isAboutListKeys(err):
			return r.applyClientSide(ctx, client)
		case object.IsBuiltInGroup(r.Ref.Group) || !ssa.DropRejectedNulls(err, r.Content.Object):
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

// missingVersion returns the API version that made the apply fail, if the CRD no longer has it. The server converts the
// object to the version of each entry in managedFields, so one old entry blocks every apply.
func (r *Request) missingVersion(rejection error) string {
	if r.Live == nil || r.Options.DryRun || !kube.IsMissingVersion(rejection) {
		return ""
	}
	for _, entry := range managedfields.Entries(r.Live) {
		version := entry.APIVersion()
		if version != r.Content.GetAPIVersion() && strings.HasSuffix(rejection.Error(), " "+version) {
			return version
		}
	}
	return ""
}

func (r *Request) replaceVersion(ctx context.Context, client *kube.Client, version string) error {
	entries := managedfields.ReplaceVersion(r.Live, version, r.Content.GetAPIVersion())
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
