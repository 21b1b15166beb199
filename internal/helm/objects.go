package helm

import (
	"errors"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// coManager tells the engine how the helm CLI treats a release's objects. It implements engine.CoManager.
type coManager struct{ Release }

func (m coManager) Assigns(live *unstructured.Unstructured) bool {
	return ownership.ReleaseOf(live) == m.String()
}

func (coManager) Keeps(u *unstructured.Unstructured) bool {
	policy := object.String(u.Object, "metadata", "annotations", helmkube.ResourcePolicyAnno)
	isCRD := u.GroupVersionKind().GroupKind() == object.CRD
	return isCRD || strings.EqualFold(strings.TrimSpace(policy), helmkube.KeepPolicy)
}

// IsFieldManager relies on Helm's SDK using the program's name as the field manager.
func (coManager) IsFieldManager(manager string) bool {
	return strings.HasPrefix(manager, "helm") || strings.HasPrefix(manager, "terraform-provider-helm")
}

func (m coManager) HelmRelease() string { return m.String() }

func (r Release) withCoManager(policy engine.Policy) engine.Policy {
	policy.CoManager = coManager{r}
	return policy
}

// declareManifest declares a rendered manifest's objects, with Helm's ownership label and annotations.
func (s Spec) declareManifest(text string, policy engine.Policy) (engine.Declaration, error) {
	documents, err := s.decoder.Decode("the manifest", text)
	for _, document := range documents {
		content := document.Object.Object
		err = errors.Join(err,
			setMetadata(content, "labels", managedByLabel, "Helm"),
			setMetadata(content, "annotations", ownership.ReleaseNameAnnotation, s.Name),
			setMetadata(content, "annotations", ownership.ReleaseNamespaceAnnotation, s.Namespace))
	}
	return engine.Declaration{
		Policy:    s.withCoManager(policy),
		Objects:   engine.Objects(documents...),
		Namespace: s.Namespace,
	}, err
}

// declareNames declares only the names of a stored manifest's objects, which is enough to find them. It refuses
// nothing, because Helm stores a revision before the server has seen it, and users cannot correct their history.
func (r Release) declareNames(stored string) engine.Declaration {
	var documents []manifest.Document
	objects, _ := rendered.Objects(stored)
	for _, content := range objects {
		metadata := map[string]any{"name": object.String(content, "metadata", "name")}
		if namespace := object.String(content, "metadata", "namespace"); namespace != "" {
			metadata["namespace"] = namespace
		}
		name := map[string]any{"apiVersion": content["apiVersion"], "kind": content["kind"], "metadata": metadata}
		found, _ := manifest.FromValue("the manifest", name) // What has no valid name was never created.
		documents = append(documents, found...)
	}
	return engine.Declaration{
		Policy:    r.withCoManager(engine.Policy{}),
		Objects:   r.withoutRepeats(engine.Objects(documents...)),
		Namespace: r.Namespace,
	}
}

// withoutRepeats keeps the last of the objects that have the same name. `helm upgrade` writes each of them in turn.
func (r Release) withoutRepeats(objects []engine.Object) []engine.Object {
	location := func(o engine.Object) object.ID {
		id := object.IDOf(o.Object)
		if namespaced, known := object.BuiltInScope(id.GroupKind()); id.Namespace == "" || (known && !namespaced) {
			id.Namespace = r.Namespace
		}
		return id
	}
	return lastOfEach(objects, location)
}

func lastOfEach(objects []engine.Object, keyOf func(engine.Object) object.ID) (unique []engine.Object) {
	for _, repeats := range parallel.GroupBy(objects, keyOf) {
		unique = append(unique, repeats[len(repeats)-1])
	}
	return unique
}

func setMetadata(content map[string]any, field, key, value string) error {
	if metadata := object.Map(content, "metadata"); metadata[field] == nil {
		delete(metadata, field) // A template often leaves "annotations:" empty.
	}
	return unstructured.SetNestedField(content, value, "metadata", field, key)
}

// declaration declares the chart's CRDs, followed by the objects of a rendered manifest.
func (s Spec) declaration(rendered string, crds []helmchart.CRD) (engine.Declaration, error) {
	declaration, err := s.declareManifest(rendered, s.Policy)
	if err != nil {
		return declaration, err
	}
	shared, err := s.sharedCRDs(crds, declaration.Objects)
	for i := range declaration.Objects {
		s.setVisibility(&declaration.Objects[i])
	}
	declaration.Objects = append(shared, declaration.Objects...)
	declaration.Ignore = s.Ignore
	return declaration, err
}

func (s Spec) setVisibility(o *engine.Object) {
	o.Sensitive = s.WriteOnly
	if s.visibilityOf != nil {
		o.Visibility = s.visibilityOf(o.Object.GetKind())
	}
}

// sharedCRDs returns the objects in the crds/ folders, except for any that the templates also render.
func (s Spec) sharedCRDs(crds []helmchart.CRD, rendered []engine.Object) (shared []engine.Object, _ error) {
	role := engine.Share
	if s.CRDs == CreateCRDs {
		role = engine.Ensure
	}
	seen := map[object.ID]bool{} // Subcharts often repeat a CRD.
	for _, o := range rendered {
		seen[object.IDOf(o.Object)] = true
	}
	for _, crd := range crds {
		documents, err := s.decoder.Decode(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if id := object.IDOf(document.Object); !seen[id] {
				seen[id] = true
				shared = append(shared, engine.Object{
					Document:   document,
					Role:       role,
					Sensitive:  s.WriteOnly,
					Visibility: &fieldtree.ShowAll, // These files are not templates.
				})
			}
		}
	}
	return shared, nil
}

// enginePlan returns the engine's plan for a rendered manifest and the chart's CRDs.
func (s Spec) enginePlan(rendered string, crds []helmchart.CRD, inv inventory.Inventory) (*engine.Plan, error) {
	declaration, err := s.declaration(rendered, crds)
	if err != nil {
		return nil, err
	}
	declaration.Expectations = s.Expectations
	return engine.NewPlan(declaration, inv)
}

// storedEnginePlan is like enginePlan, for a manifest that the helm CLI may have stored.
func (s Spec) storedEnginePlan(stored string, crds []helmchart.CRD, inv inventory.Inventory) (*engine.Plan, error) {
	declaration, err := s.declaration(stored, crds)
	if err != nil {
		return nil, err
	}
	declaration.Objects = s.withoutRepeats(declaration.Objects)
	return engine.NewPlan(declaration, inv)
}

// partialEnginePlan is like enginePlan, but prunes nothing.
func (s Spec) partialEnginePlan(rendered string, crds []helmchart.CRD, inv inventory.Inventory) (
	*engine.Plan, error,
) {
	declaration, err := s.declaration(rendered, crds)
	if err != nil {
		return nil, err
	}
	return engine.NewPartialPlan(declaration, inv)
}
