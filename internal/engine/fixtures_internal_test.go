package engine

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The tests inside this package check its decisions, and need no cluster. Their engine starts without a client.

// These are the ids of the resource under test and of another resource.
const (
	us   = "us"
	them = "them"
)

// Manifests are in the form that parse reads.
const (
	configMap        = "ConfigMap/a data: {k: v}"
	changedConfigMap = "ConfigMap/a data: {k: changed}"
	secret           = "Secret/a type: Opaque"
	changedSecret    = "Secret/a type: other"
	pvc              = "PersistentVolumeClaim/a spec: {storageClassName: fast}"
	changedPVC       = "PersistentVolumeClaim/a spec: {storageClassName: slow}"
	widget           = "Widget.example.com/default/a spec: {size: 1}"
	jobWithTTL       = "Job.batch/a spec: {ttlSecondsAfterFinished: 0}"
)

// These are changes to a live object.
const (
	terminating = "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}"
	unlabelled  = "metadata: {labels: null}"
	recreated   = "metadata: {uid: new}"
	replaced    = "metadata: {uid: new, labels: null}"
	theirs      = "metadata: {labels: {kubewright.io/owner: them}}"
	abandoned   = "metadata: {labels: {kubewright.io/owner: none}}"
	unfinished  = "metadata: {labels: {kubewright.io/unfinished: running}}"
	deletesPVCs = "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}"
)

var (
	ifExistsAdopt = Policy{IfExists: ownership.IfExistsAdopt}
	ifExistsUse   = Policy{IfExists: ownership.IfExistsUse}
	ifExistsPatch = Policy{IfExists: ownership.IfExistsPatch}
	asRelease     = Policy{CoManager: fakeHelm{}}
	keptByHelm    = Policy{CoManager: fakeHelm{keeps: true}}
)

type fakeHelm struct{ assigns, keeps bool }

func (h fakeHelm) Assigns(*unstructured.Unstructured) bool { return h.assigns }
func (h fakeHelm) Keeps(*unstructured.Unstructured) bool   { return h.keeps }
func (fakeHelm) IsFieldManager(manager string) bool        { return manager == "helm" }
func (fakeHelm) HelmRelease() string                       { return "default/web" }

func statefulSet(templateName, size string) string {
	spec := "{resources: {requests: {storage: " + size + "}}}"
	return "StatefulSet.apps/db spec: {volumeClaimTemplates: [{metadata: {name: " + templateName + "}, spec: " +
		spec + "}]}"
}

// widgetCRD returns a CRD that serves the versions.
func widgetCRD(scope string, versions ...string) string {
	return "CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com " +
		"spec: {group: example.com, names: {kind: Widget}, scope: " + scope + ", " + serving(versions...) + "}"
}

func serving(versions ...string) string {
	var entries []string
	for _, version := range versions {
		entries = append(entries, "{served: true, name: "+version+"}")
	}
	return "versions: [" + strings.Join(entries, ", ") + "]"
}

// parse builds an object from its ID and its other fields in YAML, such as "ConfigMap/a data: {k: v}".
func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	name, fields, _ := strings.Cut(text, " ")
	id := parseID(t, name)
	u := &unstructured.Unstructured{Object: parseFields(t, fields)}
	u.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
	u.SetNamespace(id.Namespace)
	u.SetName(id.Name)
	return u
}

func parseFields(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte("{"+text+"}"), &fields))
	return fields
}

func parseID(t *testing.T, text string) object.ID {
	t.Helper()
	id, err := object.ParseID(text)
	require.NoError(t, err)
	return id
}

func namesOf(ids []object.ID) (names []string) {
	for _, id := range ids {
		names = append(names, id.String())
	}
	return names
}

// summariesOf leaves out the object that a summary names.
func summariesOf(warnings []Warning) (summaries []string) {
	for _, warning := range warnings {
		summary, _, _ := strings.Cut(warning.Summary, " (")
		summaries = append(summaries, summary)
	}
	return summaries
}

// requireError checks that the error contains the phrase. An empty phrase means that there must be no error.
func requireError(t *testing.T, phrase string, err error) {
	t.Helper()
	if phrase == "" {
		require.NoError(t, err)
		return
	}
	require.ErrorContains(t, err, phrase)
}

func declare(t *testing.T, manifests ...string) Declaration {
	t.Helper()
	var documents []manifest.Document
	for i, text := range manifests {
		documents = append(documents, manifest.Document{Object: parse(t, text), Origin: fmt.Sprint("main.yaml:", i+1)})
	}
	return Declaration{Objects: Objects(documents...)}
}

func mustPlan(t *testing.T, declaration Declaration, prior inventory.Inventory) *Plan {
	t.Helper()
	plan, err := NewPlan(declaration, prior)
	require.NoError(t, err)
	return plan
}

// records holds an inventory's records by the text of their IDs.
type records map[string]inventory.Record

func (r records) inventory(t *testing.T) inventory.Inventory {
	t.Helper()
	inv := inventory.Inventory{Owner: us}.Clone()
	for name, record := range r {
		inv.Records[parseID(t, name)] = record
	}
	return inv
}

// startRun returns an apply whose tasks are resolved, and whose objects do not exist.
func startRun(t *testing.T, declaration Declaration, prior inventory.Inventory) *run {
	t.Helper()
	r := New(nil, Operators{}).runFor(mustPlan(t, declaration, prior))
	for _, task := range r.tasks {
		served := kube.Resource{GroupVersionKind: task.kind(), Namespaced: task.id.Namespace != ""}
		task.ref = served.At(task.id.Namespace, task.id.Name)
	}
	return r
}

// lastApply returns the result of an apply that took the action for every object.
func lastApply(t *testing.T, declaration Declaration, action ownership.Action) Result {
	t.Helper()
	r := startRun(t, declaration, inventory.Inventory{Owner: us})
	for _, task := range r.tasks {
		task.action = action
		task.live = stored(task, task.declared, "kubectl")
		if action != ownership.Use {
			task.live = stored(task, r.content(task), r.writeOptions(task).FieldManager)
		}
		r.setRecord(task.id, r.appliedRecord(task))
	}
	return r.result()
}

func inventoryOf(t *testing.T, manifests ...string) inventory.Inventory {
	t.Helper()
	return lastApply(t, declare(t, manifests...), ownership.Create).Inventory
}

// stored returns the content with the metadata of an object that one field manager has applied.
func stored(t *task, content *unstructured.Unstructured, manager string) *unstructured.Unstructured {
	live := content.DeepCopy()
	live.SetNamespace(t.id.Namespace)
	live.SetUID(types.UID("uid-" + t.id.Name))
	live.SetResourceVersion("10")
	setSoleManager(live, manager)
	return live
}

func setSoleManager(live *unstructured.Unstructured, manager string) {
	fields := fieldsV1(live.Object)
	for _, key := range []string{"f:apiVersion", "f:kind", "f:metadata"} {
		delete(fields, key)
	}
	entry := map[string]any{"manager": manager, "operation": "Apply", "fieldsV1": fields}
	object.Map(live.Object, "metadata")["managedFields"] = []any{entry}
}

func fieldsV1(content map[string]any) map[string]any {
	fields := map[string]any{}
	for key := range content {
		fields["f:"+key] = fieldsV1(object.Map(content, key))
	}
	return fields
}

// given describes one object at the start of an apply. The zero value declares a ConfigMap that kubectl has created.
type given struct {
	policy Policy
	role   Role
	ignore string

	// applied is the manifest of the last apply, if there was one. Its action, appliedAs, defaults to Create.
	applied   string
	appliedAs ownership.Action
	// declared defaults to the applied manifest.
	declared string

	absent bool
	// live holds fields that are merged into the live object.
	live string
	// manager, if set, has taken over all fields of the live object.
	manager string

	action ownership.Action
	// arrange makes any other change to the run and its task.
	arrange func(*run, *task)
}

func (g given) declare(t *testing.T, text string) Declaration {
	t.Helper()
	declaration := declare(t, text)
	declaration.Policy = g.policy
	declaration.Objects[0].Role = g.role
	if g.ignore != "" {
		declaration.Ignore = []Ignore{{Path: object.MustParsePath(g.ignore)}}
	}
	return declaration
}

// start returns the run and its only task, as they are once the live object has been read.
func (g given) start(t *testing.T) (*run, *task) {
	t.Helper()
	last := Result{Inventory: inventory.Inventory{Owner: us}}
	if g.applied != "" {
		last = lastApply(t, g.declare(t, g.applied), cmp.Or(g.appliedAs, ownership.Create))
	}
	r := startRun(t, g.declare(t, cmp.Or(g.declared, g.applied, configMap)), last.Inventory)
	task := r.tasks[0]
	task.action = g.action
	if !g.absent {
		task.live = cmp.Or(last.Live[task.id], stored(task, task.declared, "kubectl"))
	}
	if g.live != "" {
		object.Merge(task.live.Object, parseFields(t, g.live))
		task.live.SetResourceVersion("11")
	}
	if g.manager != "" {
		setSoleManager(task.live, g.manager)
	}
	if g.arrange != nil {
		g.arrange(r, task)
	}
	return r, task
}

// The functions below are values for given.arrange.

func creating(r *run, _ *task) { r.creating = true }

func expired(_ *run, t *task) { t.previous.Expires = true }

func imported(_ *run, t *task) { t.previous.Imported = true }

func unconfirmed(_ *run, t *task) { t.previous.Digest = "" }

func inherited(r *run, t *task) { r.creation.inherited[t.live.GetUID()] = t.id }

func reservedByThem(r *run, t *task) { r.siblings.Reserve(t.id, them) }

func moved(r *run, t *task) {
	r.inventory.Move = &inventory.Move{Object: &t.id, Managers: []string{"Terraform"}}
}

func all(arrangements ...func(*run, *task)) func(*run, *task) {
	return func(r *run, t *task) {
		for _, arrange := range arrangements {
			arrange(r, t)
		}
	}
}

// decisions is a table for a function of one object.
type decisions[T any] map[string]struct {
	given given
	want  T
}

func (d decisions[T]) check(t *testing.T, decide func(*run, *task) T) {
	t.Helper()
	for name, test := range d {
		t.Run(name, func(t *testing.T) { require.Equal(t, test.want, decide(test.given.start(t))) })
	}
}

// refusals is a table for a function of one object that may fail. See requireError for the phrase.
type refusals map[string]struct {
	given  given
	phrase string
}

func (d refusals) check(t *testing.T, decide func(*run, *task) error) {
	t.Helper()
	for name, test := range d {
		t.Run(name, func(t *testing.T) { requireError(t, test.phrase, decide(test.given.start(t))) })
	}
}
