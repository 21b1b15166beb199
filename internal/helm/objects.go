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
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// partner is Helm as the engine sees it.
type partner struct{ Release }

func (p partner) Assigns(live *unstructured.Unstructured) bool {
	return ownership.ReleaseOf(live) == p.String()
}

func (partner) Keeps(u *unstructured.Unstructured) bool {
	policy := object.Text(u.Object, "metadata", "annotations", helmkube.ResourcePolicyAnno)
	return u.GroupVersionKind().GroupKind() == object.CRD || strings.EqualFold(strings.TrimSpace(policy), helmkube.KeepPolicy)
}

// IsManager goes by Helm's habit of writing under the name of its program.
func (partner) IsFieldManager(manager string) bool {
	return strings.HasPrefix(manager, "helm") || strings.HasPrefix(manager, "terraform-provider-helm")
}

func (p partner) HelmRelease() string { return p.String() }

func (r Release) govern(policy engine.Policy) engine.Policy {
	policy.CoManager = partner{r}
	return policy
}

// declare returns the declaration of a rendered manifest's objects, with Helm's marks on them.
func (r Release) declare(rendered string, policy engine.Policy) (engine.Declaration, error) {
	documents, err := decode("the manifest", rendered)
	for _, document := range documents {
		content := document.Object.Object
		err = errors.Join(err,
			setMetadata(content, "labels", managedByLabel, "Helm"),
			setMetadata(content, "annotations", ownership.ReleaseNameAnnotation, r.Name),
			setMetadata(content, "annotations", ownership.ReleaseNamespaceAnnotation, r.Namespace))
	}
	return engine.Declaration{Policy: r.govern(policy), Objects: engine.Objects(documents...), Namespace: r.Namespace}, err
}

func setMetadata(content map[string]any, field, key, value string) error {
	if metadata := object.Map(content, "metadata"); metadata[field] == nil {
		delete(metadata, field) // A template often leaves "annotations:" empty.
	}
	return unstructured.SetNestedField(content, value, "metadata", field, key)
}

// declaration returns the chart's CRDs, and then the objects of a rendered manifest.
func (s Spec) declaration(rendered string, crds []helmchart.CRD) (engine.Declaration, error) {
	declaration, err := s.declare(rendered, s.Policy)
	if err != nil {
		return declaration, err
	}
	shared, err := s.sharedCRDs(crds, declaration.Objects)
	declaration.Objects = append(shared, declaration.Objects...)
	for i := range declaration.Objects {
		declaration.Objects[i].Sensitive = s.WriteOnly
	}
	declaration.Ignore = s.Ignore
	return declaration, err
}

// sharedCRDs returns the objects in the crds/ folders that the templates do not render too.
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
		documents, err := decode(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if id := object.IDOf(document.Object); !seen[id] {
				seen[id] = true
				shared = append(shared, engine.Object{Document: document, Role: role})
			}
		}
	}
	return shared, nil
}

// plan returns the engine's plan for a rendered manifest and the chart's CRDs.
func (s Spec) plan(rendered string, crds []helmchart.CRD, inv inventory.Inventory) (*engine.Plan, error) {
	declaration, err := s.declaration(rendered, crds)
	if err != nil {
		return nil, err
	}
	return engine.NewPlan(declaration, inv)
}

// partialPlan is like plan, but prunes nothing.
func (s Spec) partialPlan(rendered string, crds []helmchart.CRD, inv inventory.Inventory) (*engine.Plan, error) {
	declaration, err := s.declaration(rendered, crds)
	if err != nil {
		return nil, err
	}
	return engine.NewPartialPlan(declaration, inv)
}
