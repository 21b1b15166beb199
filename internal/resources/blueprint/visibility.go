package blueprint

import (
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// fileVisibility takes the documents that were read from disk, before any patch. A plan may show their values, except
// those that a template variable or a patch has a part in, and those that a kustomization has copied from a Secret.
func fileVisibility(documents []manifest.Document, arePatched bool) func(manifest.Document) *fieldtree.Visibility {
	secrets := map[any]bool{}
	var unpatched fieldtree.Witness
	for _, document := range documents {
		isSecret := document.Object.GroupVersionKind().GroupKind() == object.Secret
		if !isSecret && !arePatched {
			continue
		}
		u := document.Object.DeepCopy()
		object.Normalize(u)
		unpatched.Add(u.GetKind(), ssa.ResolveNulls(u).Object, func(value any) bool {
			return slices.Contains(document.Filled, value)
		})
		if isSecret {
			for key, value := range object.SecretData(u) {
				secrets[value] = true
				secrets[object.String(u.Object, "data", key)] = true
			}
		}
	}
	return func(document manifest.Document) *fieldtree.Visibility {
		kind := document.Object.GetKind()
		return &fieldtree.Visibility{Value: func(path diff.Path, value any) bool {
			isOnDisk := !slices.Contains(document.Filled, value) && (!arePatched || unpatched.Has(kind, path, value))
			return isOnDisk && (value == "" || !secrets[value])
		}}
	}
}
