package helm

import (
	"context"
	"encoding/json"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// chartRecord is what a plan must know about a release besides its objects. It is stored as Inventory.Chart, so its
// JSON form may only gain fields.
type chartRecord struct {
	// Questions is nil until an apply has seen what the chart asks.
	Questions *questions `json:"questions,omitempty"`
	simulate.Answers
	// Hooks holds the fieldtree of each hook of the installed revision.
	Hooks map[object.ID]json.RawMessage `json:"hooks,omitempty"`
	// Foreign is nil unless someone else has deployed the latest revision.
	Foreign *foreignRevision `json:"foreign,omitempty"`
}

// questions is what the chart will ask the cluster when it is next upgraded.
type questions struct {
	Capabilities bool             `json:"capabilities,omitempty"`
	Lookups      []simulate.Query `json:"lookups,omitempty"`
	// HasSecrets is true if the release's own objects may hold secret values, so that state must not hold them.
	HasSecrets bool `json:"hasSecrets,omitempty"`
}

type foreignRevision struct {
	Number int `json:"number"`
	// Inputs is a salted hash of the chart's name and version, and of the values.
	Inputs string `json:"inputs"`
}

func inputsHash(salt string, revision Revision, values map[string]any) string {
	if len(values) == 0 {
		values = nil
	}
	return drift.Hash(salt, []any{revision.Chart, revision.Version, revision.AppVersion, values})
}

func (s Spec) inputsHash(salt string) string { return inputsHash(salt, s.PlannedRevision(), s.Values) }

// recordIn returns the zero record if the inventory has none. A plan then knows less, but is still right.
func recordIn(inv inventory.Inventory) (record chartRecord) {
	_ = kjson.Unmarshal(inv.Chart, &record)
	return record
}

func (c chartRecord) saveIn(inv *inventory.Inventory) {
	inv.Chart, _ = json.Marshal(c) // Its free-form parts came from JSON.
}

// ask renews the answers, and returns the lookups with the Secrets' real values. What fails stays unknown. If the
// latest revision is not from the last apply, it may have secret values that the record does not know of.
func (c *chartRecord) ask(ctx context.Context, s *store, inv inventory.Inventory, isCurrent bool) []simulate.Lookup {
	asked := c.Questions
	if asked == nil { // Most charts ask for the APIs, and for their own Secrets.
		asked = &questions{Capabilities: true, HasSecrets: true}
		for _, id := range inv.IDs() {
			if id.GroupKind() == object.Secret {
				query := simulate.Query{APIVersion: "v1", Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
				asked.Lookups = append(asked.Lookups, query)
			}
		}
	}
	c.Capabilities = nil
	if asked.Capabilities {
		c.Capabilities = recordableCapabilities(ctx, s.cluster)
	}
	lookups := simulate.Fetch(ctx, s.cluster.Client(), asked.Lookups)
	c.Lookups = simulate.Storable(inv.Owner, lookups, func(live *unstructured.Unstructured) bool {
		return (asked.HasSecrets || !isCurrent) && coManager{s.release}.Assigns(live)
	})
	return lookups
}

func (c chartRecord) hookInventory(owner string) inventory.Inventory {
	inv := inventory.Inventory{Owner: owner}.Clone()
	for id, manifest := range c.Hooks {
		inv.Records[id] = inventory.Record{Mode: inventory.Shared, Namespaced: id.Namespace != "", Manifest: manifest}
	}
	return inv
}

// recordHooks records the hooks of a revision.
func (c *chartRecord) recordHooks(s Spec, owner string, hooks []*release.Hook) {
	c.Hooks = nil
	inv := c.hookInventory(owner)
	plan, err := s.hookPlan(s.declareHooks(hooks), inv)
	if err != nil {
		return
	}
	for _, id := range plan.IDs() {
		inv.Records[id] = inventory.Record{}
	}
	plan.RecordManifests(inv, func(inventory.Record) bool { return true })
	c.setHooks(inv)
}

func (c *chartRecord) setHooks(inv inventory.Inventory) {
	c.Hooks = map[object.ID]json.RawMessage{}
	for id, record := range inv.Records {
		c.Hooks[id] = record.Manifest
	}
}

// markManifests takes two renders that differ only in that the second had stand-ins.
func (c *chartRecord) markManifests(
	s Spec, inv inventory.Inventory, actual, withStandIns *release.Release, mark engine.Marker,
) {
	if actual == nil || withStandIns == nil {
		return
	}
	s.Policy.AllowDataLoss = true // Nothing is pruned here.
	first, firstErr := s.storedEnginePlan(actual.Manifest, nil, inv)
	second, secondErr := s.storedEnginePlan(withStandIns.Manifest, nil, inv)
	if firstErr == nil && secondErr == nil {
		engine.MarkManifests(inv, first, second, mark)
	}
	hooks := c.hookInventory(inv.Owner)
	first, firstErr = s.hookPlan(s.declareHooks(actual.Hooks), hooks)
	second, secondErr = s.hookPlan(s.declareHooks(withStandIns.Hooks), hooks)
	if firstErr == nil && secondErr == nil {
		engine.MarkManifests(hooks, first, second, mark)
		c.setHooks(hooks)
	}
}

// recordInstalled takes from the latest revision the manifests that no apply has recorded, as after an import.
func (c *chartRecord) recordInstalled(
	s Spec, installed *release.Release, inv inventory.Inventory, lookups []simulate.Lookup,
) {
	s.decoder = rendered.NewDecoder()
	s.WriteOnly = slices.ContainsFunc(inv.IDs(), func(id object.ID) bool {
		return inv.Records[id].Sensitive && id.GroupKind() != object.Secret
	})
	if inv.Move != nil && inv.Move.ValuesInState {
		s.visibilityOf = func(string) *fieldtree.Visibility { return &fieldtree.ShowOnRequest }
	}
	s.Policy.AllowDataLoss = true // Nothing is pruned here.
	plan, err := s.storedEnginePlan(installed.Manifest, nil, inv)
	if err != nil {
		return
	}
	plan.RecordManifests(inv, lacksManifest)
	if c.Questions == nil {
		c.recordHooks(s, inv.Owner, installed.Hooks)
		withStandIns := &release.Release{Manifest: simulate.WithStandIns(installed.Manifest, inv.Owner, lookups)}
		c.markManifests(s, inv, installed, withStandIns, fieldtree.Salt.WithAliases)
	}
}

func lacksManifest(record inventory.Record) bool {
	return record.Mode == inventory.Owned && (record.Manifest == nil || record.Digest == "")
}

// recordForPlans runs after an apply. It finds out what the chart will ask in the next upgrade, and stores the answers
// as a refresh would.
func (o *operation) recordForPlans(ctx context.Context, wasDeployed bool) {
	ctx, cancel := context.WithTimeout(kube.WithRetryPolicy(ctx, kube.ShortRetry), simulate.Timeout)
	defer cancel()
	c := recordIn(o.Inventory)
	defer func() { c.saveIn(&o.Inventory) }()
	if wasDeployed {
		c.Foreign = nil
		c.recordHooks(o.Spec, o.Inventory.Owner, o.latest.Hooks)
	}
	c.Questions = &questions{HasSecrets: len(o.secretSettings()) > 0}
	c.Questions.Capabilities = o.canSimulate() && o.usage.Capabilities
	c.ask(ctx, o.store, o.Inventory, wasDeployed)
	if !o.canSimulate() {
		return
	}
	simulateNext := func(s Spec) *simulation {
		return s.newSimulation(ctx, o.usage, o.crds, c.Answers, position{o.Revision.Number + 1, true})
	}
	if o.usage.Lookups {
		o.recordLookups(ctx, &c, simulateNext(o.withStandIns(simulate.First)), wasDeployed)
	}
	if len(o.WriteOnlyValues) > 0 && wasDeployed {
		actual, _ := simulateNext(o.Spec).first()
		withStandIns, _ := simulateNext(o.withStandIns(simulate.First)).first()
		c.markManifests(o.Spec, o.Inventory, actual, withStandIns, fieldtree.Salt.WithWriteOnly)
	}
}

func (o *operation) recordLookups(ctx context.Context, c *chartRecord, m *simulation, wasDeployed bool) {
	out, err := m.ask(o.cluster)
	c.Questions.Lookups = slices.SortedFunc(slices.Values(out.Asked), simulate.Query.Compare)
	c.ask(ctx, o.store, o.Inventory, wasDeployed)
	if slices.ContainsFunc(c.Lookups, func(l simulate.Lookup) bool { return l.IsMasked && len(l.Objects) > 0 }) {
		withSecrets := m.revisionOf(out, err)
		m.input.Answers = c.Answers
		withStandIns, _ := m.render(m.input)
		c.markManifests(m.Spec, o.Inventory, withSecrets, withStandIns, fieldtree.Salt.WithAliases)
	}
}
