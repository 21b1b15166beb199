package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Condition is how a release compares with what its resource last applied.
type Condition struct {
	Inventory inventory.Inventory
	Drift     []drift.Finding
	// Changed is the latest revision if a new one is needed: see finding and needsCA.
	Changed *Revision
}

// Refresh reads only the labels of the history, unless they show a change. It needs no chart.
func Refresh(ctx context.Context, cluster *engine.Engine, r Release, digest string, inv inventory.Inventory) (Condition, error) {
	o, err := look(ctx, cluster, r)
	if err != nil {
		return Condition{}, err
	}
	h, latest := o.history, o.history.latest()
	isOurs := latest.is(release.StatusDeployed) && latest.isFrom(inv.Owner, digest)
	if o.Inventory = inv; !isOurs && (inv.Move != nil || h.belongsTo(inv)) {
		// So that the plan names what the apply would remove of another's revision. The apply reports a failure.
		_ = o.include(ctx)
		inv = o.Inventory
	}
	result, findings, err := cluster.Refresh(ctx, inv, partner{r})
	condition := Condition{Inventory: result.Inventory, Drift: findings}
	if err != nil {
		return condition, err
	}
	if isOurs {
		if !slices.ContainsFunc(inv.IDs(), func(id object.ID) bool { return result.Live[id] == nil && needsCA(id) }) {
			return condition, nil
		}
		installed, err := o.store.load(latest)
		if err == nil && len(installed.Hooks) > 0 {
			condition.Changed = new(revisionOf(installed))
		}
		return condition, err
	}

	condition.Changed = new(noRevision)
	if len(h) > 0 {
		loaded, err := o.store.load(latest)
		if err != nil {
			return condition, err
		}
		condition.Changed = new(revisionOf(loaded))
	}
	if finding := h.finding(inv); finding != "" {
		condition.Drift = append([]drift.Finding{{Problem: "release " + r.String() + ": " + finding}}, findings...)
	}
	return condition, nil
}

// needsCA is true of the objects that many charts finish with a hook, so that a repair would not do.
func needsCA(id object.ID) bool {
	return strings.HasSuffix(id.Kind, "WebhookConfiguration") || id.Kind == "APIService"
}

// finding says how a history differs from the one that the inventory's resource left.
func (h history) finding(inv inventory.Inventory) string {
	switch latest := h.latest(); {
	case !h.exists():
		return "missing"
	case !h.belongsTo(inv) && h.owner() == helmItself:
		return "replaced by a release that is not this resource's"
	case !h.belongsTo(inv):
		return "taken over by another resource, with id " + h.owner()
	case !latest.is(release.StatusDeployed):
		return fmt.Sprintf("revision %d is %s", latest.number, latest.status)
	case inv.Unfinished || inv.Predecessor != "": // It was rolled back by us, or imported.
		return ""
	default:
		return fmt.Sprintf("upgraded or rolled back outside this resource, to revision %d", latest.number)
	}
}
