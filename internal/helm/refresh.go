package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// RefreshResult is how a release compares with its resource's last apply.
type RefreshResult struct {
	Inventory inventory.Inventory
	Drift     []drift.Finding
	// Outdated is the latest revision if the next apply must create a new one. It is nil if a repair is enough.
	Outdated *Revision
}

// Refresh reads a release's objects and the labels of its history. It loads a revision only if the objects or
// labels show a change. The spec is that of the last apply, and needs no chart or values.
func Refresh(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) (RefreshResult, error) {
	r := spec.Release
	s, err := readStore(ctx, cluster, r)
	if err != nil {
		return RefreshResult{}, err
	}
	isCurrent := s.history.isCurrent(inv.Owner, spec.Digest)
	if !isCurrent && (inv.Move != nil || s.history.belongsTo(inv)) {
		// The latest revision is not from the last apply, and the plan must show which of its objects will be
		// pruned. The apply reports any error.
		inv, _ = s.recordLiveObjects(ctx, inv)
	}
	inv = s.recordForPlans(ctx, spec, inv)
	refreshed, findings, err := cluster.Refresh(ctx, inv, r.withCoManager(spec.Policy))
	result := RefreshResult{Inventory: refreshed.Inventory, Drift: findings}
	if err != nil {
		return result, err
	}
	if isCurrent {
		needsHooks, err := s.needsHooks(refreshed)
		if err != nil || !needsHooks {
			return result, err
		}
	} else if problem := s.history.describeChange(inv); problem != "" {
		finding := drift.Finding{Problem: "release " + r.String() + ": " + problem}
		result.Drift = slices.Insert(result.Drift, 0, finding)
	}
	latest, _, err := s.latestRevision()
	result.Outdated = &latest
	return result, err
}

// recordForPlans returns the inventory with the cluster's current answers to the chart, and with what only the
// installed revision can tell.
func (s *store) recordForPlans(ctx context.Context, spec Spec, inv inventory.Inventory) inventory.Inventory {
	inv = inv.Clone()
	record := recordIn(inv)
	record.Foreign = nil
	isCurrent := s.history.isCurrent(inv.Owner, spec.Digest)
	spec.Policy.ShowValues = spec.Policy.ShowValues && isCurrent
	lookups := record.ask(ctx, s, inv, isCurrent)
	isForeign := s.history.isForeign(inv.Owner)
	needsManifests := slices.ContainsFunc(slices.Collect(maps.Values(inv.Records)), lacksManifest)
	if since := s.history.sinceLastDeployed(); since != nil && (isForeign || needsManifests) {
		if installed, err := s.load(since[0]); err == nil { // Without it, the plan shows less.
			record.recordInstalled(spec, installed, inv, lookups)
			if isForeign && (inv.Move != nil || s.history.belongsTo(inv)) {
				inputs := inputsHash(inv.Owner, revisionOf(installed), installed.Config)
				record.Foreign = &foreignRevision{Number: installed.Version, Inputs: inputs}
			}
		}
	}
	record.saveIn(&inv)
	return inv
}

// needsHooks reports whether a missing object may need the chart's hooks. Many charts use a hook to inject the
// CA bundle into a webhook configuration or an APIService, and a repair runs no hooks.
func (s *store) needsHooks(refreshed engine.Result) (bool, error) {
	needsCA := func(id object.ID) bool {
		hasCABundle := strings.HasSuffix(id.Kind, "WebhookConfiguration") || id.Kind == "APIService"
		return hasCABundle && refreshed.Live[id] == nil
	}
	if !slices.ContainsFunc(refreshed.Inventory.IDs(), needsCA) {
		return false, nil
	}
	installed, err := s.loadLatest()
	return err == nil && len(installed.Hooks) > 0, err
}

// describeChange says why a history is not current, or returns "" if the reason is not drift.
func (h history) describeChange(inv inventory.Inventory) string {
	latest := h.latest()
	switch {
	case !h.exists():
		return "missing"
	case !h.belongsTo(inv) && h.owner() == ownerHelm:
		return "replaced by a release that is not this resource's"
	case !h.belongsTo(inv):
		return "taken over by another resource, with id " + h.owner()
	case !latest.is(release.StatusDeployed):
		return fmt.Sprintf("revision %d is %s", latest.number, latest.status)
	case inv.Unfinished || inv.Predecessor != "": // An atomic apply rolled it back, or it was imported.
		return ""
	default:
		return fmt.Sprintf("upgraded or rolled back outside this resource, to revision %d", latest.number)
	}
}
