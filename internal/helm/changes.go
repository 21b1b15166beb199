package helm

import (
	"context"
	"reflect"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// This file works out the changes that a plan shows. It uses only the spec and the state, never the cluster.

// PlanRepair returns the changes of an apply that keeps the installed revision.
func PlanRepair(spec Spec, inv inventory.Inventory) (*changeset.Set, error) {
	crds, err := spec.crdFiles()
	if err != nil {
		return nil, err
	}
	return spec.planRepair(crds, inv)
}

func (s Spec) planRepair(crds []helmchart.CRD, inv inventory.Inventory) (*changeset.Set, error) {
	declaration, err := s.declaration("", crds)
	if err != nil {
		return nil, err
	}
	declaration.Objects = slices.DeleteFunc(declaration.Objects, func(o engine.Object) bool {
		record, isRecorded := inv.Records[object.IDOf(o.Object)]
		return isRecorded && record.Mode == inventory.Owned // The templates render this CRD too.
	})
	declaration.Objects = append(declaration.Objects, engine.Repairs(inv)...)
	plan, err := engine.NewPartialPlan(declaration, inv)
	if err != nil {
		return nil, err
	}
	changes, err := plan.Changes()
	return &changes, err
}

// planRevision returns a result without warnings. It has no plan if the changes cannot be known before the apply.
func (s Spec) planRevision(ctx context.Context, usage simulate.Usage, crds []helmchart.CRD, prior Prior) (
	PlanResult, error,
) {
	inv := prior.Inventory
	if !s.canSimulate() || inv.ClusterUnconfirmed() {
		return PlanResult{}, nil
	}
	record := recordIn(inv)
	isCreate := inv.Owner == ""
	if isCreate {
		record.Capabilities = simulate.Assumed(simulate.AssumedMinor)
	}
	simulateAt := func(at position) *simulation {
		return s.withStandIns(simulate.First).newSimulation(ctx, usage, crds, record.Answers, at)
	}
	if foreign := record.Foreign; foreign != nil && !s.WriteOnly && foreign.Inputs == s.inputsHash(inv.Owner) {
		for _, at := range positionsOf(foreign.Number) {
			if m := simulateAt(at); m.couldHaveRendered(inv) {
				result, _ := m.plan(crds, inv) // This only gives the objects' names.
				changes, err := s.planRepair(crds, inv)
				return PlanResult{Changes: changes, Plan: result.Plan, Exact: true, KeptRevision: foreign.Number}, err
			}
		}
	}
	next := firstInstall
	if !isCreate && prior.Latest.IsInstalled() {
		next = position{prior.Latest.Number + 1, true}
	}
	return simulateAt(next).plan(crds, inv)
}

// couldHaveRendered reports whether the recorded manifests differ from the chart's output only in unknown fields.
func (m *simulation) couldHaveRendered(inv inventory.Inventory) bool {
	inv = inv.Clone()
	for id, record := range inv.Records {
		record.Found = nil
		record.Missing = false
		inv.Records[id] = record
	}
	m.Policy.FailOnImmutable = false
	result, err := m.plan(nil, inv)
	return err == nil && result.Changes != nil && !result.Changes.HasCertainChange()
}

func (m *simulation) plan(crds []helmchart.CRD, inv inventory.Inventory) (result PlanResult, _ error) {
	isCreate := inv.Owner == ""
	first, second, unanswered := m.outcomes(isCreate)
	if first == nil {
		return result, nil
	}
	spec := m.Spec
	spec.visibilityOf = m.visibility()
	declaration, err := spec.declaration(first.Manifest, crds)
	hooks := spec.declareHooks(first.Hooks)
	if err == nil && second != nil {
		var other engine.Declaration
		other, err = spec.declaration(second.Manifest, crds)
		declaration.Objects = withAlternatives(declaration.Objects, other.Objects, inv)
		hooks = withAlternatives(hooks, spec.declareHooks(second.Hooks), inv)
	}
	var plan *engine.Plan
	if err == nil {
		plan, err = engine.NewUncheckedPlan(declaration, inv)
	}
	if err != nil { // Either the real render has the same error, or a stand-in caused it.
		return result, nil
	}
	changes, err := plan.Changes()
	m.addHooks(&changes, hooks, inv)
	for _, query := range unanswered {
		if len(m.secretSettings()) > 0 && query.Name != "" { // It may come from one of them.
			query.Name = fieldtree.HiddenText
		}
		changes.Notes = append(changes.Notes, "the chart looks up "+query.String()+", which no refresh has read")
	}
	return PlanResult{
		Plan:     plan,
		Changes:  &changes,
		Exact:    !isCreate || (!m.usage.ReadsCluster() && !m.usage.History),
		IsStable: second == nil && !m.usage.ReadsCluster(),
	}, err
}

// withAlternatives merges the objects of two renders.
func withAlternatives(first, second []engine.Object, inv inventory.Inventory) []engine.Object {
	idOf := func(o engine.Object) object.ID { return object.IDOf(o.Object) }
	inFirst := map[object.ID]bool{}
	for _, o := range first {
		inFirst[idOf(o)] = true
	}
	inSecond := map[object.ID]engine.Object{}
	var onlySecond []engine.Object
	for _, o := range second {
		inSecond[idOf(o)] = o
		if !inFirst[idOf(o)] {
			onlySecond = append(onlySecond, o)
		}
	}
	isNew := func(o engine.Object) bool {
		_, err := object.MatchID(idOf(o), inv.IDs())
		return err != nil
	}
	for i, o := range first {
		other, isInBoth := inSecond[idOf(o)]
		if !isInBoth {
			first[i].MayBeAbsent = true
			j := slices.IndexFunc(onlySecond, func(other engine.Object) bool {
				return other.Origin == o.Origin && other.Object.GetKind() == o.Object.GetKind() && isNew(other)
			})
			if j < 0 || !isNew(o) {
				continue
			}
			other = onlySecond[j] // It is the same object, with a random name.
			onlySecond = slices.Delete(onlySecond, j, j+1)
			name := commonPrefix(o.Object.GetName(), other.Object.GetName()) + changeset.UnknownName
			o.Object.SetName(name)
			other.Object.SetName(name)
		}
		if !reflect.DeepEqual(o.Object, other.Object) {
			first[i].Alternative = other.Object
		}
	}
	for _, o := range onlySecond {
		o.MayBeAbsent = true
		// Any of its values may be a stand-in.
		o.Alternative = &unstructured.Unstructured{Object: map[string]any{}}
		o.Alternative.SetGroupVersionKind(o.Object.GroupVersionKind())
		o.Alternative.SetName(o.Object.GetName())
		first = append(first, o)
	}
	// Two random names may have the same known part.
	return lastOfEach(first, idOf)
}

func commonPrefix(a, b string) string {
	for !strings.HasPrefix(b, a) {
		a = a[:len(a)-1]
	}
	return a
}

// declareHooks returns the hooks' objects for comparing them, not for running them. Of the hooks that have one name, it
// keeps the one that an upgrade runs.
func (s Spec) declareHooks(hooks []*release.Hook) []engine.Object {
	var others, onUpgrade []engine.Object
	for _, hook := range hooks {
		documents, _ := decodeHook(hook.Path, hook.Manifest, "any") // The real render reports the error.
		for _, o := range engine.Objects(documents...) {
			if prefix := o.Object.GetGenerateName(); o.Object.GetName() == prefix+"any" {
				o.Object.SetName(prefix + changeset.UnknownName)
			}
			o.Role = engine.Share
			s.setVisibility(&o)
			if len(eventsOf(o, true)) > 0 {
				onUpgrade = append(onUpgrade, o)
			} else {
				others = append(others, o)
			}
		}
	}
	return slices.Concat(others, onUpgrade)
}

// eventsOf returns the events of an install or an upgrade on which a hook runs.
func eventsOf(hook engine.Object, isUpgrade bool) []string {
	suffix := "-install"
	if isUpgrade {
		suffix = "-upgrade"
	}
	annotation := strings.ToLower(hook.Object.GetAnnotations()[release.HookAnnotation])
	return slices.DeleteFunc(strings.Fields(strings.ReplaceAll(annotation, ",", " ")), func(event string) bool {
		return event != "pre"+suffix && event != "post"+suffix
	})
}

// addHooks lists the hooks that will run, and those that change but run at another time, such as on uninstall.
func (m *simulation) addHooks(changes *changeset.Set, hooks []engine.Object, inv inventory.Inventory) {
	if m.DisableHooks {
		return
	}
	recorded := recordIn(inv).hookInventory(inv.Owner)
	for _, hook := range m.withoutRepeats(slices.Concat(hooks, runningHooks(hooks, m.input.IsUpgrade))) {
		plan, err := m.hookPlan([]engine.Object{hook}, recorded)
		if err != nil {
			continue
		}
		id := plan.IDs()[0]
		own, _ := plan.Changes() // Only a recreation can be refused, and a hook's role has none.
		events := eventsOf(hook, m.input.IsUpgrade)
		changed := own.Entry(changeset.Update, id)
		switch {
		case len(events) > 0:
			entry := changes.Add(changeset.Hook, id)
			entry.AddAll(changed.Fields())
			entry.AddAll(own.Entry(changeset.Create, id).Fields())
			entry.Note("runs on " + strings.Join(events, " and "))
		case changed.HasKnownChange():
			entry := changes.Add(changeset.Hook, id)
			entry.AddAll(changed.Fields())
			entry.Note("does not run now, only on " + hook.Object.GetAnnotations()[release.HookAnnotation])
		}
	}
}

func runningHooks(hooks []engine.Object, isUpgrade bool) []engine.Object {
	isIdle := func(hook engine.Object) bool { return len(eventsOf(hook, isUpgrade)) == 0 }
	return slices.DeleteFunc(slices.Clone(hooks), isIdle)
}

func (s Spec) hookPlan(hooks []engine.Object, recorded inventory.Inventory) (*engine.Plan, error) {
	policy := engine.Policy{ShowValues: s.Policy.ShowValues}
	declaration := engine.Declaration{Policy: policy, Objects: s.withoutRepeats(hooks), Namespace: s.Namespace}
	return engine.NewPartialPlan(declaration, recorded)
}

// warnOfUnplanned says so if the chart renders something else than it did for the plan.
func (o *operation) warnOfUnplanned(plan *engine.Plan) {
	if o.Policy.Approved == nil || (!o.usage.ReadsCluster() && len(o.WriteOnlyValues) == 0) {
		return
	}
	changes, _ := plan.Changes() // The engine refuses a forbidden recreation.
	if beyond := changes.Beyond(o.Policy.Approved); !beyond.IsEmpty() {
		warning := engine.Warning{
			Summary: "The chart rendered differently than in the plan",
			Detail: "Either the cluster's answers to the chart have changed since the plan, perhaps because of an " +
				"earlier resource, or a template branches on a write-only value. The apply also makes these " +
				"changes:\n\n" +
				beyond.String(),
		}
		o.Warn(warning.About(o.String()))
	}
}
