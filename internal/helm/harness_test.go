package helm_test

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const (
	// settings is a ConfigMap that shows the value "key".
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings},
  data: {key: {{ .Values.key | default "unset" | quote }} }}`
	image = `image: "` + acctest.Image + `"`
	pvc   = "PersistentVolumeClaim/data"
)

var (
	// rejected is an object that the API server rejects.
	rejected = acctest.Deployment("web", -1, image)
	// breakable renders the rejected object if the value "key" is "broken".
	breakable = `{{ if eq (toString .Values.key) "broken" }}` + rejected + "\n{{ end }}"
)

// testRelease is a kubewright_helm_release named $NS/test, and its state. Its commands make the same calls as
// the resource's driver.
type testRelease struct {
	*enginetest.Resource
	// Spec holds the arguments. Each command fills in the chart, the policy and the digest.
	Spec helm.Spec
	// CLI runs the helm CLI, in a directory that has the chart.
	CLI *acctest.Workspace
	// Revision is the revision in state.
	Revision helm.Revision

	t         *testing.T
	chartName string
	digest    string
	// keptRevision is the revision number that the last plan showed, or zero.
	keptRevision int
}

// newRelease returns a release of the chart in a new namespace. The test runs in parallel with the others.
func newRelease(t *testing.T, chart acctest.Chart) *testRelease {
	t.Helper()
	return releaseOn(t, enginetest.New(t), chart)
}

func releaseOn(t *testing.T, resource *enginetest.Resource, chart acctest.Chart) *testRelease {
	r := &testRelease{Resource: resource, CLI: acctest.WorkspaceOn(resource.Cluster), t: t}
	r.Spec.Release = helm.Release{Namespace: r.Namespace, Name: "test"}
	r.SetChart(chart)
	return r
}

func chartOf(templates ...string) acctest.Chart { return acctest.NewChart("1.0.0", templates...) }

// Another returns a resource for the same release, as in another state.
func (r *testRelease) Another(chart acctest.Chart) *testRelease {
	return releaseOn(r.t, r.Resource.Another(), chart)
}

func (r *testRelease) SetChart(chart acctest.Chart) {
	r.CLI.Chart(chart)
	r.chartName = chart.Name
}

// SetKey replaces the values with the single value "key".
func (r *testRelease) SetKey(value string) { r.Spec.Values = chart.Values{"key": value} }

// Key returns the value in the live settings ConfigMap.
func (r *testRelease) Key() string { return r.Field("ConfigMap/settings", ".data.key") }

// Revisions returns the length of the history.
func (r *testRelease) Revisions() int { return len(r.List("Secret", "owner=helm")) }

func (r *testRelease) IsInState() bool { return r.Inventory.Owner != "" }

func (r *testRelease) IgnoreReplicas() {
	id := object.ID{Group: "apps", Kind: "Deployment", Name: "web"}
	r.Ignore = []engine.Ignore{{Object: &id, Path: object.MustParsePath(".spec.replicas")}}
}

func (r *testRelease) spec() (spec helm.Spec) {
	r.t.Helper()
	spec = r.Spec
	spec.Policy = r.Policy
	spec.Ignore = r.Ignore
	spec.Values = chart.Values{}
	maps.Copy(spec.Values, r.Spec.Values)
	var err error
	spec.Chart, err = new(chart.Source).Get(r.Context, chart.Reference{Chart: r.CLI.Path(r.chartName)})
	require.NoError(r.t, err)
	spec.Digest, err = helm.DigestOf(spec, 0)
	require.NoError(r.t, err)
	return spec
}

// Refresh updates the state, and reports the drift.
func (r *testRelease) Refresh() enginetest.Report {
	r.t.Helper()
	report := r.NewReport()
	if !r.IsInState() {
		return report
	}
	spec := helm.Spec{Release: r.Spec.Release, Policy: r.Policy, Digest: r.digest}
	result, err := helm.Refresh(r.Context, r.Engine(), spec, r.Inventory)
	require.NoError(r.t, err)
	r.SaveRefreshed(result.Inventory, result.Drift)
	if result.Outdated != nil {
		r.Revision = *result.Outdated
		r.digest = ""
	}
	report.Drift = result.Drift
	return report
}

func (r *testRelease) plansRevision() bool {
	return r.Inventory.Unfinished || r.digest != r.spec().Digest
}

// TryPlan refreshes and plans. The report has no plan unless the release needs a new revision.
func (r *testRelease) TryPlan() enginetest.Report {
	r.t.Helper()
	report := r.Refresh()
	r.keptRevision = r.Revision.Number
	if !r.plansRevision() {
		report.Changes, report.Err = helm.PlanRepair(r.spec(), r.Inventory)
		return report
	}
	result, err := helm.Plan(r.Context, r.Engine(), r.spec(), helm.Prior{Inventory: r.Inventory, Latest: r.Revision})
	r.keptRevision = result.KeptRevision
	report.Plan = result.Plan
	report.Changes = result.Changes
	report.Warnings = result.Warnings
	report.Err = err
	return report
}

// TryApply refreshes, plans and applies. The report has the warnings of both plan and apply.
func (r *testRelease) TryApply() enginetest.Report {
	r.t.Helper()
	report := r.TryPlan()
	if report.Err != nil {
		return report
	}
	return r.TryApplyPlanned(report)
}

// TryApplyPlanned applies the result of the last TryPlan.
func (r *testRelease) TryApplyPlanned(report enginetest.Report) enginetest.Report {
	r.t.Helper()
	spec := r.spec()
	if r.IsInState() {
		spec.Policy.Approved = report.Changes
	}
	prior := helm.Prior{Inventory: r.Inventory, Revision: r.keptRevision}
	outcome, warnings, err := helm.Apply(r.Context, r.Timeout, r.Engine(), spec, prior)
	report.Warnings = append(report.Warnings, warnings...)
	report.Err = err
	if outcome != nil {
		r.Save(outcome.Inventory)
		r.Revision = outcome.Revision
	}
	if err == nil {
		r.digest = spec.Digest
	}
	return report
}

// Apply must succeed, and the plan after it must be empty.
func (r *testRelease) Apply() enginetest.Report {
	r.t.Helper()
	report := r.TryApply().Succeeded()
	applied := r.Inventory.Records
	r.PlanIsEmpty()
	// The cluster's answers are left out, because other tests add APIs.
	require.Equal(r.t, applied, r.Inventory.Records, "plan -refresh-only would not be quiet")
	return report
}

func (r *testRelease) PlanIsEmpty() {
	r.t.Helper()
	require.Empty(r.t, r.Refresh().Drift)
	require.False(r.t, r.plansRevision(), "the plan has a new revision")
	require.True(r.t, r.Inventory.IsConfirmed(), "the plan has objects that were never applied")
}

// TryDestroy uninstalls without a refresh.
func (r *testRelease) TryDestroy() enginetest.Report {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.Context, r.Timeout)
	defer cancel()
	spec := helm.Spec{Release: r.Spec.Release, Policy: r.Policy, DisableHooks: r.Spec.DisableHooks}
	report := r.NewReport()
	report.Warnings, report.Err = helm.Uninstall(ctx, r.Engine(), spec, r.Inventory)
	if report.Err == nil {
		r.Inventory = inventory.Inventory{}
		r.digest = ""
	}
	return report
}

// Destroy must succeed.
func (r *testRelease) Destroy() enginetest.Report {
	r.t.Helper()
	return r.TryDestroy().Succeeded()
}

// requirePlanned fails the test unless the report's plan has the change, such as "delete ConfigMap/$NS/a".
func (r *testRelease) requirePlanned(report enginetest.Report, change string) {
	r.t.Helper()
	require.NotNil(r.t, report.Changes, "the changes are not known")
	require.Contains(r.t, report.Changes.Keys(), r.Expand(change))
}
