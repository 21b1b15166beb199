package helm

import (
	"errors"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// partner is Helm as the engine sees it.
type partner struct{ Release }

func (p partner) Claims(live *unstructured.Unstructured) bool {
	return ownership.ReleaseOf(live) == p.String()
}

func (partner) Keeps(u *unstructured.Unstructured) bool {
	policy := object.Text(u.Object, "metadata", "annotations", helmkube.ResourcePolicyAnno)
	return u.GroupVersionKind().GroupKind() == object.CRD || strings.EqualFold(strings.TrimSpace(policy), helmkube.KeepPolicy)
}

// IsManager goes by Helm's habit of writing under the name of its program.
func (partner) IsManager(manager string) bool {
	return strings.HasPrefix(manager, "helm") || strings.HasPrefix(manager, "terraform-provider-helm")
}

func (r Release) govern(policy engine.Policy) engine.Policy {
	policy.Partner = partner{r}
	policy.Release = r.String()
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
	return engine.Declaration{Policy: r.govern(policy), Documents: documents, Namespace: r.Namespace}, err
}

func setMetadata(content map[string]any, field, key, value string) error {
	if metadata := object.Map(content, "metadata"); metadata[field] == nil {
		delete(metadata, field) // A template often leaves "annotations:" empty.
	}
	return unstructured.SetNestedField(content, value, "metadata", field, key)
}

// plan returns the engine's plan for a rendered manifest and the chart's CRDs.
func (s Spec) plan(rendered string, crds []helmchart.CRD, inventory engine.Inventory, partial bool) (*engine.Plan, error) {
	declaration, err := s.declare(rendered, s.Policy)
	if err != nil {
		return nil, err
	}
	declaration.Ignore, declaration.Partial, declaration.CommonOnce = s.Ignore, partial, s.CRDs == CreateCRDs
	declaration.Confidential = s.WriteOnly
	declared := map[object.ID]bool{} // Subcharts often repeat a CRD.
	for _, document := range declaration.Documents {
		declared[object.IDOf(document.Object)] = true
	}
	for _, crd := range crds {
		documents, err := decode(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if id := object.IDOf(document.Object); !declared[id] {
				declared[id], declaration.Common = true, append(declaration.Common, document)
			}
		}
	}
	return engine.NewPlan(declaration, inventory)
}
