package typedresource

import (
	"context"
	"errors"
	"maps"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Find reads the inventory and the arguments of the resource that an import ID names.
func (d driver[M, R, F, S]) Find(
	ctx context.Context, cluster *engine.Engine, id string,
) (inventory.Inventory, attr.Arguments, error) {
	meta, err := parseImportID(id, d.importer.ClusterScoped)
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	reconciler, inv, err := d.importer.Import(ctx, &typed.Scope{Engine: cluster}, meta)
	if err != nil {
		return inv, nil, err
	}
	arguments := d.arguments(reconciler)
	arguments["name"] = meta.Name
	if meta.Namespace != "" {
		arguments["namespace"] = meta.Namespace
	}
	return inv, arguments, nil
}

func parseImportID(id string, clusterScoped bool) (typed.Meta, error) {
	namespace, name, err := attr.SplitNamespacedName(id)
	switch {
	case err != nil:
		return typed.Meta{}, err
	case !clusterScoped:
		return typed.Meta{Namespace: namespace, Name: name}, nil
	case name != id:
		return typed.Meta{}, errors.New("the ID is not of the form [cluster:]name: " +
			"this kind has no namespaces. Remove the namespace from the ID")
	default:
		return typed.Meta{Name: name}, nil
	}
}

// List returns the import IDs of the main objects that match a query.
func (d driver[M, R, F, S]) List(
	ctx context.Context, cluster *engine.Engine, _ string, query kube.ListOptions,
) ([]string, error) {
	ids, err := d.importer.List(ctx, &typed.Scope{Engine: cluster}, query)
	var names []string
	for _, id := range ids {
		names = append(names, path.Join(id.Namespace, id.Name))
	}
	return names, err
}

// MatchImported completes the imported arguments, so that the first apply changes nothing. If the arguments
// would change fields of the main object, it copies their live values into labels, annotations and overrides.
func (d driver[M, R, F, S]) MatchImported(ctx context.Context, c lifecycle.Change[M]) (*lifecycle.Outcome, error) {
	outcome, liveValues, err := d.dryRun(ctx, c)
	if err != nil || len(liveValues) == 0 {
		return outcome, err
	}
	model := c.Config.Typed()
	original := *model
	if err := model.setOverrides(ctx, liveValues); err != nil {
		return nil, err
	}
	withOverrides, _, err := d.dryRun(ctx, c)
	if err != nil {
		*model = original // The reconciler rejects these overrides, so the plan will show the change instead.
		return outcome, nil
	}
	return withOverrides, nil
}

// dryRun compares the arguments with the imported objects. It also returns the live values in the main object
// that an apply would replace.
func (d driver[M, R, F, S]) dryRun(
	ctx context.Context, c lifecycle.Change[M],
) (*lifecycle.Outcome, typed.Fields, error) {
	reconciler, scope, err := d.convertConfig(ctx, c.Clients, c.Config, c.Prior, c.Inventory)
	if err != nil {
		return nil, nil, err
	}
	scope.Planning = true
	scope.Wait = false // An import succeeds whether or not the objects are ready.
	facts, err := reconciler.Preflight(ctx, scope)
	if err != nil {
		return nil, nil, err
	}
	plan, main, err := typed.Plan(reconciler, scope, facts)
	if err != nil {
		return nil, nil, err
	}
	inv, mismatches, matchErr := c.Cluster.MatchImported(ctx, plan)
	planned, summariesErr := d.plannedSummaries(ctx, c, inv)
	summaries := engine.NotAppliedSummaries(inv)
	for id, record := range inv.Records {
		if record.Digest != "" { // The object matches, so it counts as applied.
			summaries[id.String()] = planned[id.String()]
		}
	}
	outcome := &lifecycle.Outcome{Inventory: inv, Summaries: summaries}
	return outcome, dropRemovals(mismatches[main]), errors.Join(matchErr, summariesErr)
}

// dropRemovals deletes the nulls from a merge patch, and the maps that held only nulls. In `overrides`, those nulls
// would remove fields that the reconciler needs.
func dropRemovals(patch typed.Fields) typed.Fields {
	maps.DeleteFunc(patch, func(_ string, value any) bool {
		nested, _ := value.(typed.Fields)
		return value == nil || (len(nested) > 0 && len(dropRemovals(nested)) == 0)
	})
	return patch
}

// setOverrides distributes fields of the main object among labels, annotations and overrides.
func (m *Model) setOverrides(ctx context.Context, fields typed.Fields) error {
	metadata := object.Map(fields, "metadata")
	labels, labelsErr := attr.ConvertTo(ctx, m.Labels.Type(ctx), metadata["labels"])
	annotations, annotationsErr := attr.ConvertTo(ctx, m.Annotations.Type(ctx), metadata["annotations"])
	delete(metadata, "labels")
	delete(metadata, "annotations")
	if len(metadata) == 0 {
		delete(fields, "metadata")
	}
	overrides, overridesErr := attr.ConvertTo(ctx, types.DynamicType, attr.NullIfEmpty(fields))
	if err := errors.Join(labelsErr, annotationsErr, overridesErr); err != nil {
		return err
	}
	m.Labels = labels.(types.Map)
	m.Annotations = annotations.(types.Map)
	m.Overrides = overrides.(types.Dynamic)
	return nil
}
