package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Condition is how a release compares with what its resource last applied.
type Condition struct {
	Inventory engine.Inventory
	Drift     []string
	// Changed is the latest revision if a new one is needed: see finding and needsCA.
	Changed *Revision
}

// Refresh reads only the labels of the history, unless they show a change. It needs no chart.
func Refresh(ctx context.Context, cluster *engine.Engine, r Release, digest string, inventory engine.Inventory) (Condition, error) {
	o, err := look(ctx, cluster, r)
	if err != nil {
		return Condition{}, err
	}
	h, latest := o.history, o.history.latest()
	isOurs := latest.is(release.StatusDeployed) && latest.isFrom(inventory.Owner, digest)
	if o.Inventory = inventory; !isOurs && (inventory.Move != nil || h.belongsTo(inventory)) {
		// So that the plan names what the apply would remove of another's revision. The apply reports a failure.
		_ = o.include(ctx)
		inventory = o.Inventory
	}
	result, drift, err := cluster.Refresh(ctx, inventory, r.govern(engine.Policy{}))
	condition := Condition{Inventory: result.Inventory, Drift: drift}
	if err != nil {
		return condition, err
	}
	if isOurs {
		if !slices.ContainsFunc(inventory.IDs(), func(id object.ID) bool { return result.Live[id] == nil && needsCA(id) }) {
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
	if finding := h.finding(inventory); finding != "" {
		condition.Drift = append([]string{"release " + r.String() + ": " + finding}, drift...)
	}
	return condition, nil
}

// needsCA is true of the objects that many charts finish with a hook, so that a repair would not do.
func needsCA(id object.ID) bool {
	return strings.HasSuffix(id.Kind, "WebhookConfiguration") || id.Kind == "APIService"
}

// finding says how a history differs from the one that the inventory's resource left.
func (h history) finding(inventory engine.Inventory) string {
	switch latest := h.latest(); {
	case !h.exists():
		return "missing"
	case !h.belongsTo(inventory) && h.owner() == helmItself:
		return "replaced by a release that is not this resource's"
	case !h.belongsTo(inventory):
		return "taken over by another resource, with id " + h.owner()
	case !latest.is(release.StatusDeployed):
		return fmt.Sprintf("revision %d is %s", latest.number, latest.status)
	case inventory.Unfinished || inventory.Predecessor != "": // It was rolled back by us, or imported.
		return ""
	default:
		return fmt.Sprintf("upgraded or rolled back outside this resource, to revision %d", latest.number)
	}
}
