package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// asEarlierVersion removes from the state what earlier versions of the provider did not store.
func asEarlierVersion(r *enginetest.Resource) {
	var forgetOrder func(*drift.Baseline)
	forgetOrder = func(baseline *drift.Baseline) {
		baseline.Order = ""
		for _, child := range baseline.Fields {
			forgetOrder(child)
		}
	}
	for id, record := range r.Inventory.Records {
		record.Exact = ""
		forgetOrder(record.Baseline)
		r.Inventory.Records[id] = record
	}
}

// checkOutdated returns the warnings of a plan, which must be empty.
func checkOutdated(r *enginetest.Resource, documents ...string) enginetest.Report {
	r.PlanIsEmpty(documents...)
	report := r.TryPlan(documents...)
	report.Warnings = r.Engine().CheckOutdated(r.Context, report.Plan)
	return report
}

// release makes the engine treat a resource as a Helm release.
type release struct{}

func (release) Assigns(*unstructured.Unstructured) bool { return false }
func (release) Keeps(*unstructured.Unstructured) bool   { return false }
func (release) IsFieldManager(manager string) bool      { return manager == "helm" }
func (release) HelmRelease() string                     { return "default/web" }

func TestOutdatedObjectsWaitForTheirNextChange(t *testing.T) {
	r := enginetest.New(t)
	r.CoManager = release{}
	r.Create(acctest.WidgetCRD("Namespaced", "{type: object, properties: {spec: {type: object, "+
		"x-kubernetes-preserve-unknown-fields: true, properties: {typed: {type: string}}}}}"))
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {user: YQ==, %s}}"
	r.Apply(fmt.Sprintf(secret, ""), acctest.Widget("w", "{}"), acctest.Widget("pruned", "{}"),
		withContainer(`, env: [{name: A, value: two}, {name: B, value: "$(A)"}]`))
	asEarlierVersion(r)

	documents := []string{
		fmt.Sprintf(secret, "password: null"),
		acctest.Widget("w", "{free: null}"),
		acctest.Widget("pruned", "{typed: null}"),
		withContainer(repeatedEnv),
	}
	checkOutdated(r, documents...).
		Has("Secret/$NS/s: .data.password", "/w: .spec.free", "web: .spec.template.spec.containers[0].env").
		Lacks("pruned")

	// The repair of drift restarts no pod, but a missing object is created as it is declared.
	r.Edit(web, "{spec: {replicas: 1, paused: true}}")
	r.Delete("Secret/s")
	r.Wait = false
	r.Apply(documents...)
	require.Equal(t, "A=two B=$(A)", envOf(r))
	require.JSONEq(t, `{"user": "a", "password": ""}`, r.Field("Secret/s", ".data"))
	checkOutdated(r, documents...).Has("web: ").Lacks("Secret")

	documents[1] = acctest.Widget("w", "{free: null, size: 1}")
	documents[3] += "\n  minReadySeconds: 1"
	r.Apply(documents...)
	require.Equal(t, "A=one B=$(A) A=two", envOf(r))
	require.JSONEq(t, `{"free": null, "size": 1}`, r.Field(widget, ".spec"))
	require.Empty(t, checkOutdated(r, documents...).Warnings)
}

func TestAddingOnlyANullIsAChange(t *testing.T) {
	r := enginetest.New(t)
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: a, %s}}"
	r.Apply(fmt.Sprintf(configMap, ""))
	asEarlierVersion(r)
	r.Apply(fmt.Sprintf(configMap, ""))
	require.False(t, r.Inventory.MayBeOutdated())
	r.Apply(fmt.Sprintf(configMap, "b: null"))
	require.JSONEq(t, `{"a": "a", "b": ""}`, r.Field("ConfigMap/c", ".data"))
}

func TestRemovalThatAnEarlierVersionLeftUndone(t *testing.T) {
	r := enginetest.New(t)
	const account = ".spec.template.spec.serviceAccountName"
	deployment := withContainer(", env: [{name: A, value: a}, {name: B, value: b}]")
	r.Apply(deployment)
	asEarlierVersion(r)
	r.Edit(web, "{spec: {template: {spec: {serviceAccountName: admin}}}}")
	var entries []any
	for _, entry := range r.Get(web).Object["metadata"].(map[string]any)["managedFields"].([]any) {
		if entry.(map[string]any)["manager"] != acctest.ExternalManager {
			entries = append(entries, entry)
		}
	}
	r.EditWith(web, map[string]any{"metadata": map[string]any{"managedFields": entries}})
	checkOutdated(r, deployment).Has("web: " + account)

	// The refresh has recorded the order of the lists.
	r.Edit(web, containerPatch(", env: [{name: B, value: b}, {name: A, value: a}]"))
	r.Apply(deployment).Has(".env was reordered")
	require.Equal(t, "admin", r.Field(web, account))

	deployment = strings.Replace(deployment, "value: b", "value: c", 1)
	r.Apply(deployment)
	require.Empty(t, r.Field(web, account))
	require.Empty(t, checkOutdated(r, deployment).Warnings)
}

func TestChangesThatAnEarlierVersionDidNotNotice(t *testing.T) {
	r := enginetest.New(t)
	declared := withContainer(", env: [{name: A, value: a}, {name: B, value: b}]") + "\n      serviceAccount: b"
	r.Apply(declared)
	asEarlierVersion(r)
	r.Edit(web, containerPatch(", env: [{name: B, value: b}, {name: A, value: a}]"))
	r.Edit(web, "{spec: {template: {spec: {serviceAccountName: a}}}}")
	for _, record := range r.Inventory.Records { // The server had answered the apply with the old account.
		spec := record.Baseline.Fields["f:spec"].Fields["f:template"].Fields["f:spec"]
		spec.Fields["f:serviceAccount"].Hash = drift.Hash(r.Inventory.Owner, "a")
	}
	checkOutdated(r, declared).Has(`[?(@.name=="app")].env`, ".spec.template.spec.serviceAccount")

	declared = strings.Replace(declared, "value: b", "value: c", 1)
	r.Apply(declared)
	require.Equal(t, "A=a B=c", envOf(r))
	require.Equal(t, "b", r.Field(web, ".spec.template.spec.serviceAccountName"))
	require.Empty(t, checkOutdated(r, declared).Warnings)
}
