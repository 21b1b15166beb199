// Package postrender changes what a chart has rendered, before Helm stores it: with a program, and then with patches.
package postrender

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/patch"
)

// Steps are the changes to make. The zero value makes none. Its JSON is part of a release's source digest.
type Steps struct {
	// Program gets only the manifest, as in Helm 3.
	Program *Program `json:"postrender,omitempty"`
	// Patches apply to the manifest and the hooks.
	Patches []patch.Patch `json:"patches,omitempty"`
}

// IsEmpty reports whether the steps change nothing.
func (s Steps) IsEmpty() bool { return s.Program == nil && len(s.Patches) == 0 }

// Renderer applies the steps to one revision.
type Renderer struct {
	ctx       context.Context
	steps     Steps
	namespace string
	// patches is set by patchManifest.
	patches *patch.Set
	// secrets returns the values to hide in the program's messages, besides the data of the manifest's Secrets.
	secrets func() []string
}

// New returns a Renderer for a release in the namespace.
func (s Steps) New(ctx context.Context, namespace string, secrets func() []string) *Renderer {
	return &Renderer{ctx: ctx, steps: s, namespace: namespace, secrets: secrets}
}

// Revision changes a revision's manifest and hooks.
func (r *Renderer) Revision(revision *release.Release) (err error) {
	if r.steps.Program != nil {
		if revision.Manifest, err = r.steps.Program.run(r.ctx, revision.Manifest, r.secrets); err != nil {
			return &engine.ArgumentError{Argument: "postrender", Err: err}
		}
	}
	if len(r.steps.Patches) == 0 {
		return nil
	}
	if revision.Manifest, err = r.patchManifest(revision.Manifest); err == nil {
		err = r.patchHooks(revision)
	}
	if err != nil {
		return &engine.ArgumentError{Argument: "patches", Err: err}
	}
	return nil
}

// patchHooks fails if a patch has matched nothing, in the manifest or in the hooks.
func (r *Renderer) patchHooks(revision *release.Release) error {
	for _, hook := range revision.Hooks {
		text, err := r.patchDocument(hook.Manifest)
		if err != nil {
			return err
		}
		hook.Manifest = text
	}
	revision.Hooks = slices.DeleteFunc(revision.Hooks, func(hook *release.Hook) bool { return hook.Manifest == "" })
	return r.patches.CheckMatched()
}

func (r *Renderer) patchManifest(manifest string) (_ string, err error) {
	if r.patches, err = patch.NewSet(r.steps.Patches, r.namespace); err != nil {
		return "", err
	}
	documents, err := rendered.Split(manifest)
	if err != nil {
		return "", err
	}
	var patched strings.Builder
	for _, document := range documents {
		text, err := r.patchDocument(document)
		if err != nil {
			return "", err
		}
		if text != "" {
			patched.WriteString("---\n" + text)
		}
		if patched.Len() > object.MaxBytes {
			return "", fmt.Errorf("the patched manifest's size is %w", object.ErrTooLarge)
		}
	}
	return patched.String(), nil
}

// patchDocument returns a document that no patch matches as it is, and "" for one whose objects are all deleted.
func (r *Renderer) patchDocument(document string) (string, error) {
	objects, err := rendered.Objects(document)
	if err != nil {
		return "", err
	}
	var kept []map[string]any
	changed := false
	for _, content := range objects {
		patched, matched, err := r.patches.Apply(r.ctx, content)
		if err != nil {
			return "", err
		}
		changed = changed || matched
		if patched == nil {
			continue
		}
		if matched && !maps.Equal(hookAnnotations(content), hookAnnotations(patched)) {
			return "", fmt.Errorf("a patch changes the %s annotations of %s/%s, which Helm has read by then. "+
				"To drop a hook, patch it with $patch: delete",
				release.HookAnnotation, object.String(content, "kind"), object.String(content, "metadata", "name"))
		}
		kept = append(kept, patched)
	}
	if !changed {
		return document, nil
	}
	source := rendered.Source(document)
	// Indenting a document that is nested too deeply would make it huge.
	if _, err := rendered.Parse(source, document); err != nil {
		return "", err
	}
	return format(source, kept)
}

// format writes objects as YAML documents, with the comment by which errors name their template.
func format(source string, objects []map[string]any) (string, error) {
	documents := make([]string, len(objects))
	for i, content := range objects {
		text, err := yaml.Marshal(content)
		if err != nil {
			return "", rendered.ErrInvalid
		}
		documents[i] = string(text)
		if source != "" {
			documents[i] = "# Source: " + source + "\n" + documents[i]
		}
	}
	return strings.Join(documents, "---\n"), nil
}

// hookAnnotations returns the annotations that give a hook its events, its weight and its policies.
func hookAnnotations(content map[string]any) map[string]string {
	found := map[string]string{}
	for key, value := range object.Map(content, "metadata", "annotations") {
		if strings.HasPrefix(key, release.HookAnnotation) {
			found[key] = fmt.Sprint(value)
		}
	}
	return found
}

// IsProgramError reports whether the error is about the post-renderer's program.
func IsProgramError(err error) bool {
	failure, ok := errors.AsType[*engine.ArgumentError](err)
	return ok && failure.Argument == "postrender"
}
