package typedresource

import (
	"context"
	"errors"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func (d driver[M, D]) Find(ctx context.Context, cluster *engine.Engine, id string) (engine.Inventory, attr.Arguments, error) {
	namespace, name, err := attr.SplitNamespacedName(id)
	if err != nil {
		return engine.Inventory{}, nil, err
	}
	if d.catalog.ClusterWide && name != id {
		return engine.Inventory{}, nil, errors.New("the ID is not of the form [cluster:]name: this kind has no namespaces")
	} else if d.catalog.ClusterWide {
		namespace = ""
	}
	design, inventory, err := d.catalog.Import(ctx, &typed.Site{Engine: cluster}, typed.Meta{Namespace: namespace, Name: name})
	if err != nil {
		return inventory, nil, err
	}
	found := d.describe(design)
	if found["name"] = name; namespace != "" {
		found["namespace"] = namespace
	}
	return inventory, found, nil
}

// Recognize puts into labels, annotations and overrides what the other arguments would undo.
func (d driver[M, D]) Recognize(ctx context.Context, c lifecycle.Change[M]) (*lifecycle.Outcome, error) {
	after, undone, err := d.rehearse(ctx, c)
	if err != nil || len(undone) == 0 {
		return after, err
	}
	m := c.Config.Typed()
	plain := *m
	if err := m.override(ctx, undone); err != nil {
		return nil, err
	}
	if closer, _, err := d.rehearse(ctx, c); err == nil {
		return closer, nil
	}
	*m = plain // The design refuses those overrides.
	return after, nil
}

// rehearse also returns the fields of the main object that the arguments would undo.
func (d driver[M, D]) rehearse(ctx context.Context, c lifecycle.Change[M]) (*lifecycle.Outcome, typed.Fields, error) {
	design, designErr := c.Config.Design(ctx, c.Prior)
	site, siteErr := siteOf(ctx, c.Clients, c.Config, c.Inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return nil, nil, err
	}
	site.Planning, site.Wait = true, false // What is there is recognized, ready or not.
	if err := design.Survey(ctx, site); err != nil {
		return nil, nil, err
	}
	plan, err := d.newPlan(ctx, c, site, design)
	if err != nil {
		return nil, nil, err
	}
	inventory, undone, err := c.Cluster.Recognize(ctx, plan)
	planned, viewsErr := d.plannedViews(ctx, c, site, inventory)
	views := lifecycle.NotAppliedViews(inventory)
	for id, record := range inventory.Records {
		if record.Digest != "" {
			views[id.String()] = planned[id.String()]
		}
	}
	return &lifecycle.Outcome{Inventory: inventory, Views: views}, withoutRemovals(undone[design.Main()]), errors.Join(err, viewsErr)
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

func (d driver[M, D]) List(ctx context.Context, cluster *engine.Engine, _ string, query kube.Query) (names []string, err error) {
	ids, err := d.catalog.List(ctx, &typed.Site{Engine: cluster}, query)
	for _, id := range ids {
		names = append(names, path.Join(id.Namespace, id.Name))
	}
	return names, err
}
