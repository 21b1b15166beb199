package helm

import (
	"context"
	"slices"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// simulation renders one revision of a spec with the package simulate.
type simulation struct {
	Spec
	ctx   context.Context
	usage simulate.Usage
	input simulate.Input
	// first is the render with the first variant of the stand-ins.
	first func() (*release.Release, simulate.Output)
}

// position is a revision's place in the history, as templates see it.
type position struct {
	number    int
	isUpgrade bool
}

var firstInstall = position{number: 1}

// positionsOf returns how a stored revision may have been rendered. A rollback may have copied it from the install.
func positionsOf(number int) []position { return []position{{number, true}, firstInstall} }

func (s Spec) newSimulation(
	ctx context.Context, usage simulate.Usage, crds []helmchart.CRD, answers simulate.Answers, at position,
) *simulation {
	m := &simulation{Spec: s, ctx: ctx, usage: usage}
	m.input = simulate.Input{
		Files:       s.Chart.Files(),
		Values:      s.Values,
		Name:        s.Name,
		Namespace:   s.Namespace,
		Revision:    at.number,
		IsUpgrade:   at.isUpgrade,
		Answers:     answers,
		CRDVersions: s.servedBy(crds),
		Cache:       s.simulations,
	}
	m.first = sync.OnceValues(func() (*release.Release, simulate.Output) { return m.render(m.input) })
	return m
}

// canSimulate is false if the apply's output depends on what no plan can know.
func (s Spec) canSimulate() bool { return s.PostRender.Program == nil && !s.ReuseValues }

func (s Spec) scanTemplates() (simulate.Usage, error) {
	return s.usages.Do(renderInput{Files: s.Chart.Files(), Values: s.Values}, func() (simulate.Usage, error) {
		opened, err := s.Chart.Open()
		if err != nil {
			return simulate.Usage{}, err
		}
		return simulate.Scan(opened, s.Values)
	})
}

// withStandIns returns the spec without its write-only values, which may differ between two plans.
func (s Spec) withStandIns(variant simulate.Variant) Spec {
	standIn := func(value any) any { return simulate.WriteOnlyStandIn(value, variant) }
	s.Values = s.Values.With(s.WriteOnlyValues, standIn)
	s.WriteOnlyValues = slices.Clone(s.WriteOnlyValues)
	for i, setting := range s.WriteOnlyValues {
		s.WriteOnlyValues[i].Value = standIn(setting.Value)
	}
	return s
}

// render returns a nil revision if the chart fails. The real render reports that, if it fails too.
func (m *simulation) render(in simulate.Input) (*release.Release, simulate.Output) {
	out, err := simulate.Render(m.ctx, in)
	return m.revisionOf(out, err), out
}

// ask renders the chart with the cluster's real answers to the lookups that the input lacks, and adds those to it.
func (m *simulation) ask(cluster *engine.Engine) (simulate.Output, error) {
	return simulate.Ask(m.ctx, &m.input, func(queries []simulate.Query) []simulate.Lookup {
		return simulate.Fetch(m.ctx, cluster.Client(), queries)
	})
}

func (m *simulation) revisionOf(out simulate.Output, err error) *release.Release {
	if err != nil || out.Error != "" {
		return nil
	}
	revision, err := m.postRender(m.ctx, release.Release{Manifest: out.Manifest, Hooks: out.Hooks})
	if err != nil {
		return nil
	}
	return revision
}

// outcomes returns two revisions that an apply might create, which agree on all that is known before it. The second is
// nil if there is no doubt, and both are nil if nothing is known. The queries are those that state has no answer for.
func (m *simulation) outcomes(isCreate bool) (first, second *release.Release, unanswered []simulate.Query) {
	first, out := m.first()
	// A create has had no refresh, so its plan is for a cluster that has nothing.
	mayHaveMore := !isCreate && (len(out.Unanswered) > 0 || (m.usage.Capabilities && m.input.Capabilities == nil))
	if !mayHaveMore && (first == nil || (!out.UsedStandIns && len(m.WriteOnlyValues) == 0)) {
		return first, nil, nil
	}
	in := m.input
	in.Optimistic = mayHaveMore
	if first == nil {
		first, _ = m.render(in)
	}
	in.Variant = simulate.Second
	in.Values = m.withStandIns(simulate.Second).Values
	if second, _ = m.render(in); second == nil && in.Optimistic {
		in.Optimistic = false
		second, _ = m.render(in)
	}
	switch {
	case first == nil || second == nil:
		return nil, nil, nil
	case isCreate:
		return first, second, nil
	default:
		return first, second, out.Unanswered
	}
}

// visibility decides which values of a kind's objects may be shown. A provider cannot follow a value through a
// template, so it renders the chart again without that value: what comes out the same cannot reveal it.
func (m *simulation) visibility() func(kind string) *fieldtree.Visibility {
	withoutSecrets := sync.OnceValue(m.witnessWithoutSecrets)
	withoutValues := sync.OnceValue(m.witnessWithoutValues)
	hasSecrets := len(m.secretSettings()) > 0
	return func(kind string) *fieldtree.Visibility {
		v := &fieldtree.Visibility{Value: func(path diff.Path, value any) bool {
			if (hasSecrets || m.ShowValues) && !withoutSecrets().Has(kind, path, value) {
				return false
			}
			return m.ShowValues || withoutValues().Has(kind, path, value)
		}}
		if hasSecrets {
			v.Name = func(name string) bool { return withoutSecrets().HasName(name) || withoutValues().HasName(name) }
		}
		return v
	}
}

func (s Spec) secretSettings() []chart.Setting {
	return slices.Concat(s.SensitiveValues, s.WriteOnlyValues)
}

func flippedDecoy(value any) any { return simulate.Decoy(value, true) }

// witnessWithoutSecrets has all that depends neither on a secret value, nor on a Secret, nor on chance.
func (m *simulation) witnessWithoutSecrets() *fieldtree.Witness {
	in := m.input
	var revision *release.Release
	if secrets := m.secretSettings(); len(secrets) > 0 {
		in.Values = m.Values.With(secrets, flippedDecoy)
		revision, _ = m.render(in)
	} else {
		revision, _ = m.first()
	}
	witness := &fieldtree.Witness{}
	if revision == nil {
		m.addTo(witness, m.renderLeniently(in.Values), nil)
		return witness
	}
	m.addTo(witness, revision.Manifest, nil)
	for _, hook := range revision.Hooks {
		m.addTo(witness, hook.Manifest, nil)
	}
	return witness
}

// witnessWithoutValues has what comes from the chart's own files. The decoys bring out the objects that values turn on.
func (m *simulation) witnessWithoutValues() *fieldtree.Witness {
	hasFound := func(lookup simulate.Lookup) bool { return len(lookup.Objects) > 0 }
	if len(m.Values) == 0 && m.PostRender.IsEmpty() && !slices.ContainsFunc(m.input.Lookups, hasFound) {
		return m.witnessWithoutSecrets() // There is nothing to leave out, so the plan's own render will do.
	}
	inputs := []chart.Values{{}}
	if len(m.Values) > 0 {
		decoys := chart.Values(simulate.Decoy(map[string]any(m.Values), false).(map[string]any))
		inputs = append(inputs, decoys.With(m.secretSettings(), flippedDecoy))
	}
	manifests, _ := parallel.FlatMap(inputs, func(values chart.Values) ([]string, error) {
		return []string{m.renderLeniently(values)}, nil
	})
	witness := &fieldtree.Witness{}
	m.addTo(witness, manifests[0], nil)
	if len(manifests) > 1 { // The decoys have the user's booleans.
		m.addTo(witness, manifests[1], func(value any) bool {
			return slices.Contains([]any{true, false, "true", "false"}, value)
		})
	}
	return witness
}

func (m *simulation) renderLeniently(values chart.Values) string {
	in := m.input
	in.Values = values
	in.Lenient = true
	out, _ := simulate.Render(m.ctx, in) // After a failure there is no witness, so nothing is shown.
	return out.Manifest
}

// addTo adds each valid document of a manifest to a witness, in the form in which the engine compares it.
func (m *simulation) addTo(witness *fieldtree.Witness, manifest string, skip func(any) bool) {
	documents, _ := rendered.Split(manifest)
	objects, _ := parallel.FlatMap(documents, func(document string) ([]engine.Object, error) {
		declaration, _ := m.declareManifest(document, engine.Policy{})
		return declaration.Objects, nil
	})
	for _, o := range objects {
		object.Normalize(o.Object)
		witness.Add(o.Object.GetKind(), ssa.ResolveNulls(o.Object).Object, skip)
	}
}
