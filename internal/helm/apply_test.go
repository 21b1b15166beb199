package helm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	widget    = "Widget.$NS.test/w"
	widgetCRD = "CustomResourceDefinition/widgets.$NS.test"
)

func TestDriftIsRepairedWithoutARevision(t *testing.T) {
	deployment := acctest.Deployment("web", 0, image)
	chart := chartOf(settings, acctest.Secret("s", "1"), acctest.Widget("w", "{size: 1}"), deployment)
	r := newRelease(t, chart.With("crds/widget.yaml", acctest.WidgetCRD("Namespaced", acctest.FreeSchema)))
	r.DeleteOnCleanup(widgetCRD)
	r.Wait = false
	r.IgnoreReplicas()
	r.Apply()

	r.Edit(widget, "{spec: {size: 2}}")
	r.Edit("Deployment/web", "{spec: {replicas: 1, paused: true}}")
	r.Delete("ConfigMap/settings")
	report := r.Apply().Has(".spec.size was changed by someone", "ConfigMap/$NS/settings: missing")
	report.Lacks(".spec.replicas was")
	require.Nil(t, report.Plan)
	require.Equal(t, "1", r.Field(widget, ".spec.size"))
	require.Equal(t, "1", r.Field("Deployment/web", ".spec.replicas"))
	require.NotNil(t, r.Get("ConfigMap/settings"))

	r.Delete("Secret/s")
	r.Create(`{apiVersion: v1, kind: Secret, metadata: {name: s,
  annotations: {meta.helm.sh/release-name: test, meta.helm.sh/release-namespace: $NS}}}`)
	r.Apply().Has("deleted and created again")
	require.Equal(t, "1", r.Field("Secret/s", ".data.key"))
	require.Equal(t, 1, r.Revisions())
}

func TestOnlyAnUpgradeRendersRandomValuesAgain(t *testing.T) {
	r := newRelease(t, chartOf(settings,
		`{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {key: {{ randAlpha 20 | b64enc }} }}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: "random-{{ randAlpha 5 | lower }}"}}`))
	r.Apply()
	generated := r.Field("Secret/tls", ".data.key")

	r.Delete("Secret/tls")
	r.Apply()
	require.Equal(t, generated, r.Field("Secret/tls", ".data.key"))

	r.SetKey("2")
	r.Apply()
	require.NotEqual(t, generated, r.Field("Secret/tls", ".data.key"))
	require.Len(t, r.List("ConfigMap", "app.kubernetes.io/managed-by=Helm"), 2)
}

func TestKubeVersionIsCheckedAgainstTheCluster(t *testing.T) {
	r := newRelease(t, chartOf(settings))
	r.Apply()
	r.SetChart(chartOf(settings).With("Chart.yaml", `kubeVersion: "< 1.20"`))
	r.TryApply().FailedWith("requires kubeVersion: < 1.20")
	require.Equal(t, 1, r.Revisions())
}

func TestMissingNamespaceStopsTheInstall(t *testing.T) {
	r := newRelease(t, chartOf(settings))
	r.Spec.Namespace += "-new"
	r.TryApply().FailedWith("the namespace $NS-new does not exist. Set create_namespace = true")
	require.False(t, r.IsInState())
}

// withWidgetCRD adds a CRD to a chart's crds/ folder. The Widget's spec has these string fields and "size".
func withWidgetCRD(chart acctest.Chart, fields ...string) acctest.Chart {
	properties := []string{"size: {type: integer}"}
	for _, field := range fields {
		properties = append(properties, field+": {type: string}")
	}
	schema := "{type: object, properties: {spec: {type: object, properties: {" + strings.Join(properties, ", ") + "}}}}"
	return chart.With("crds/widget.yaml", acctest.WidgetCRD("Namespaced", schema))
}

func TestCRDsAreUpgradedFirstSharedAndNeverDeleted(t *testing.T) {
	r := newRelease(t, withWidgetCRD(chartOf(acctest.Widget("w", "{size: 1}"))))
	r.DeleteOnCleanup(widgetCRD)
	r.Apply()
	r.SetChart(withWidgetCRD(chartOf(acctest.Widget("w", "{size: 1, colour: red}")), "colour"))
	r.requirePlanned(r.Apply(), "update CustomResourceDefinition.apiextensions.k8s.io/widgets.$NS.test")
	require.Equal(t, "red", r.Field(widget, ".spec.colour"))

	other := r.Another(withWidgetCRD(chartOf(settings), "colour", "more").Named("other"))
	other.Spec.Name = "other"
	other.Apply()
	r.PlanIsEmpty()
	require.Contains(t, r.Field(widgetCRD, ".spec"), "more")

	r.Destroy()
	other.Destroy()
	require.NotNil(t, r.Get(widgetCRD))
	require.Nil(t, r.Get(widget))
}

func TestCRDPolicies(t *testing.T) {
	r := newRelease(t, withWidgetCRD(chartOf(settings)))
	r.DeleteOnCleanup(widgetCRD)
	r.Spec.CRDs = helm.SkipCRDs
	r.Apply()
	require.Nil(t, r.Get(widgetCRD))

	r.Spec.CRDs = helm.CreateCRDs
	r.Apply()
	r.SetChart(withWidgetCRD(chartOf(settings), "colour"))
	r.Apply()
	require.NotContains(t, r.Field(widgetCRD, ".spec"), "colour")

	r.Spec.CRDs = helm.UpgradeCRDs
	r.Apply()
	require.Contains(t, r.Field(widgetCRD, ".spec"), "colour")
}

func TestCRDInATemplateIsNeverDeleted(t *testing.T) {
	r := newRelease(t, chartOf(acctest.WidgetCRD("Namespaced", acctest.FreeSchema), acctest.Widget("w", "{size: 1}")))
	r.DeleteOnCleanup(widgetCRD)
	r.Apply()
	r.Destroy()
	uid := r.UID(widgetCRD)
	r.Apply()
	require.Equal(t, uid, r.UID(widgetCRD))
}

func TestUpgradeDeletesNoDataAndNoKeptObject(t *testing.T) {
	const kept = `{apiVersion: v1, kind: ConfigMap, immutable: true, data: {key: first},
  metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}`
	r := newRelease(t, chartOf(settings, kept, acctest.PVC("data", "a")))
	r.Wait = false
	r.Apply()
	uid := r.UID(pvc)

	for _, chart := range []acctest.Chart{chartOf(settings), chartOf(settings, acctest.PVC("data", "b"))} {
		r.SetChart(chart)
		report := r.TryPlan().FailedWith("PersistentVolumeClaim/$NS/data")
		require.ErrorAs(t, report.Err, new(*deletion.DataLossError))
	}
	require.Equal(t, uid, r.UID(pvc))

	r.AllowDataLoss = true
	r.Wait = true
	r.SetChart(chartOf(settings, strings.Replace(kept, "first", "second", 1)))
	r.TryPlan().FailedWith("ConfigMap/$NS/kept is never deleted, so it cannot be recreated")
	r.SetChart(chartOf(settings))
	r.Apply()
	require.Nil(t, r.Get(pvc))
	require.NotNil(t, r.Get("ConfigMap/kept"))
}
