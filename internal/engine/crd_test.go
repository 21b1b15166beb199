package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const leftCRDs = "The chart's CRDs are left as they are"

func widgetsWith(fields ...string) string {
	properties := strings.Join(fields, ": {type: string}, ") + ": {type: string}"
	schema := "{type: object, properties: {spec: {type: object, properties: {" + properties + "}}}}"
	return acctest.WidgetCRD("Namespaced", schema)
}

// helmRelease is the least that makes a resource a Helm release to the engine.
type helmRelease string

func (helmRelease) Assigns(*unstructured.Unstructured) bool { return false }
func (helmRelease) Keeps(*unstructured.Unstructured) bool   { return false }
func (helmRelease) IsFieldManager(string) bool              { return false }
func (h helmRelease) HelmRelease() string                   { return string(h) }

// shareCRD applies a CRD as a Helm release does one from its crds/ folder. There must be no drift afterwards.
func shareCRD(t *testing.T, r *enginetest.Resource, fields ...string) enginetest.Report {
	t.Helper()
	r.DeleteOnCleanup(widgetCRD)
	r.CoManager = helmRelease("test/test")
	declaration := r.Declare(widgetsWith(fields...))
	declaration.Objects[0].Role = engine.Share
	report := r.TryApplyDeclaration(declaration).Succeeded()
	require.Empty(t, r.Refresh().Drift)
	return report
}

func TestSharedCRDLosesOnlyFieldsThatTheReleaseWroteLast(t *testing.T) {
	r := enginetest.New(t)
	r.Create(widgetsWith("size", "colour"))
	r.Create(acctest.Widget("w", "{colour: red}"))
	shareCRD(t, r, "size").Has(leftCRDs, "would lose .spec.colour in v1")
	require.Equal(t, "red", r.Field(widget, ".spec.colour"))

	shareCRD(t, r, "size", "colour", "weight").Lacks(leftCRDs)
	require.Contains(t, r.Field(widgetCRD, ".spec"), "weight")
	shareCRD(t, r, "size", "colour").Lacks(leftCRDs)
	require.NotContains(t, r.Field(widgetCRD, ".spec"), "weight")
}

func TestSharedCRDThatAnotherReleaseWroteSinceIsLeft(t *testing.T) {
	r := enginetest.New(t)
	shareCRD(t, r, "size", "colour")
	shareCRD(t, r.Another(), "size", "colour")
	shareCRD(t, r, "size").Has(leftCRDs)
	require.Contains(t, r.Field(widgetCRD, ".spec"), "colour")
}

func TestEditOfSharedCRDIsRepairedUnlessItIsAnUpgrade(t *testing.T) {
	r := enginetest.New(t)
	shareCRD(t, r, "size")
	edited := strings.ReplaceAll(widgetsWith("size"), "{type: string}", "{type: string, description: edited}")
	for range 2 { // The second edit shows that the CRD is still tracked.
		r.Edit(widgetCRD, edited)
		r.Refresh().Has(".spec.versions was changed by someone")
		shareCRD(t, r, "size").Lacks(leftCRDs)
		require.NotContains(t, r.Field(widgetCRD, ".spec"), "edited")
	}

	r.Edit(widgetCRD, widgetsWith("size", "colour"))
	r.Refresh().Has(".spec.versions was changed by someone")
	shareCRD(t, r, "size").Has(leftCRDs, "would lose .spec.colour in v1")
	require.Contains(t, r.Field(widgetCRD, ".spec"), "colour")
}

func TestSharedCRDThatAResourceOwnsIsLeft(t *testing.T) {
	owner := enginetest.New(t)
	owner.Apply(widgetsWith("size"))
	shareCRD(t, owner.Another(), "size", "colour").
		Has(leftCRDs, "belongs to the resource with id "+owner.Inventory.Owner)
	require.NotContains(t, owner.Field(widgetCRD, ".spec"), "colour")
}

func TestAdoptedCRDLosesFieldsOnlyWithAllowDataLoss(t *testing.T) {
	r := enginetest.New(t)
	r.Create(widgetsWith("size", "colour"))
	r.IfExists = ownership.IfExistsAdopt
	r.TryPlan(widgetsWith("size")).FailedWith("this would remove .spec.colour in v1", "allow_data_loss")

	r.AllowDataLoss = true
	r.Apply(widgetsWith("size", "weight"))
	require.NotContains(t, r.Field(widgetCRD, ".spec"), "colour")

	r.IfExists = ownership.IfExistsFail
	r.AllowDataLoss = false
	r.Apply(widgetsWith("size"))
	require.NotContains(t, r.Field(widgetCRD, ".spec"), "weight")
}
