package typedresource

import (
	"context"
	"errors"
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

func (d driver[M, R, F, S]) Find(ctx context.Context, cluster *engine.Engine, id string) (inventory.Inventory, attr.Arguments, error) {
	namespace, name, err := attr.SplitNamespacedName(id)
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	if d.importer.ClusterScoped && name != id {
		return inventory.Inventory{}, nil, errors.New("the ID is not of the form [cluster:]name: this kind has no namespaces")
	} else if d.importer.ClusterScoped {
		namespace = ""
	}
	reconciler, inv, err := d.importer.Import(ctx, &typed.Scope{Engine: cluster}, typed.Meta{Namespace: namespace, Name: name})
	if err != nil {
		return inv, nil, err
	}
	found := d.arguments(reconciler)
	if found["name"] = name; namespace != "" {
		found["namespace"] = namespace
	}
	return inv, found, nil
}

// MatchImported puts into labels, annotations and overrides what the other arguments would undo.
func (d driver[M, R, F, S]) MatchImported(ctx context.Context, c lifecycle.Change[M]) (*lifecycle.Outcome, error) {
	after, undone, err := d.dryRun(ctx, c)
	if err != nil || len(undone) == 0 {
		return after, err
	}
	m := c.Config.Typed()
	plain := *m
	if err := m.override(ctx, undone); err != nil {
		return nil, err
	}
	if closer, _, err := d.dryRun(ctx, c); err == nil {
		return closer, nil
	}
	*m = plain // The design refuses those overrides.
	return after, nil
}

// dryRun also returns the fields of the main object that the arguments would undo.
func (d driver[M, R, F, S]) dryRun(ctx context.Context, c lifecycle.Change[M]) (*lifecycle.Outcome, typed.Fields, error) {
	reconciler, scope, err := d.convert(ctx, c.Clients, c.Config, c.Prior, c.Inventory)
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
	inv, undone, err := c.Cluster.MatchImported(ctx, plan)
	planned, viewsErr := d.plannedSummaries(ctx, c, inv)
	summaries := engine.NotAppliedSummaries(inv)
	for id, record := range inv.Records {
		if record.Digest != "" {
			summaries[id.String()] = planned[id.String()]
		}
	}
	return &lifecycle.Outcome{Inventory: inv, Summaries: summaries}, withoutRemovals(undone[main]), errors.Join(err, viewsErr)
}

// withoutRemovals keeps of a merge patch what it sets. What a design adds to an object, it needs.
func withoutRemovals(patch typed.Fields) typed.Fields {
	for key, value := range patch {
		if below, isMap := value.(typed.Fields); value == nil || (isMap && len(below) > 0 && len(withoutRemovals(below)) == 0) {
			delete(patch, key)
		}
	}
	return patch
}

func (m *Model) override(ctx context.Context, fields typed.Fields) error {
	metadata := object.Map(fields, "metadata")
	labels, labelsErr := attr.As(ctx, m.Labels.Type(ctx), metadata["labels"])
	annotations, annotationsErr := attr.As(ctx, m.Annotations.Type(ctx), metadata["annotations"])
	delete(metadata, "labels")
	if delete(metadata, "annotations"); len(metadata) == 0 {
		delete(fields, "metadata")
	}
	overrides, overridesErr := attr.As(ctx, types.DynamicType, attr.NullIfEmpty(fields))
	if err := errors.Join(labelsErr, annotationsErr, overridesErr); err != nil {
		return err
	}
	m.Labels, m.Annotations, m.Overrides = labels.(types.Map), annotations.(types.Map), overrides.(types.Dynamic)
	return nil
}

func (d driver[M, R, F, S]) List(ctx context.Context, cluster *engine.Engine, _ string, query kube.Query) (names []string, err error) {
	ids, err := d.importer.List(ctx, &typed.Scope{Engine: cluster}, query)
	for _, id := range ids {
		names = append(names, path.Join(id.Namespace, id.Name))
	}
	return names, err
}
