package standin

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// upstreamCRDs is an optional folder of real CRDs beside the checkout. The path is relative to a package
// two levels below internal, which is where the tests that use stand-ins are.
const upstreamCRDs = "../../../../shared/crds"

// definition describes a CRD. Tests use the upstream CRD if it is available, and otherwise a minimal CRD
// that accepts any fields.
type definition struct {
	resource schema.GroupVersionResource
	kind     string
	// folder is the subfolder of upstreamCRDs that has the CRD, or empty if there is none.
	folder string
	// olderVersions are served too.
	olderVersions []string
	// spec has the schemas of the fields that the provider looks for, or that the API server must prune.
	spec          string
	clusterScoped bool
	// noStatusSubresource is true if the CRD has no status subresource.
	noStatusSubresource bool
}

func (d definition) id() string {
	return object.CRD.Kind + "/" + d.resource.GroupResource().String()
}

// CRDs returns the operator's CRDs as YAML, without conversion webhooks.
func (o Operator) CRDs(t *testing.T) (documents []string) {
	t.Helper()
	for _, d := range o.definitions {
		text, err := d.read()
		require.NoError(t, err)
		var crd fields
		require.NoError(t, yaml.Unmarshal(text, &crd))
		delete(crd, "status")
		delete(object.Map(crd, "spec"), "conversion")
		text, err = yaml.Marshal(crd)
		require.NoError(t, err)
		documents = append(documents, string(text))
	}
	return documents
}

func (d definition) read() ([]byte, error) {
	file := d.resource.Group + "_" + d.resource.Resource + ".yaml"
	text, err := os.ReadFile(filepath.Join(upstreamCRDs, cmp.Or(d.folder, "none"), file))
	if os.IsNotExist(err) {
		return []byte(d.minimalCRD()), nil
	}
	return text, err
}

// openSchema returns the schema of an object that has these properties and accepts any others.
func openSchema(properties string) string {
	return "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {" + properties + "}}"
}

func (d definition) minimalCRD() string {
	scope := "Namespaced"
	if d.clusterScoped {
		scope = "Cluster"
	}
	subresources := "{status: {}}"
	if d.noStatusSubresource {
		subresources = "{}"
	}
	var versions []string
	for _, name := range append([]string{d.resource.Version}, d.olderVersions...) {
		versions = append(versions, fmt.Sprintf(
			"{name: %s, served: true, storage: %t, subresources: %s, schema: {openAPIV3Schema: %s}}",
			name, name == d.resource.Version, subresources, openSchema("spec: "+openSchema(d.spec))))
	}
	// The API server demands the annotation for a group under k8s.io.
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %s, annotations: {api-approved.kubernetes.io: unapproved}},
  spec: {group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: [%s]}}`,
		d.resource.GroupResource(), d.resource.Group, scope, d.kind, d.resource.Resource, strings.Join(versions, ", "))
}
