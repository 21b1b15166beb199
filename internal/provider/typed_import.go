package provider

import (
	"context"
	"errors"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func (d typedDriver[M, D]) Find(ctx context.Context, cluster *engine.Engine, id string) (engine.Inventory, arguments, error) {
	namespace, name, err := splitNamespacedName(id)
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
func (d typedDriver[M, D]) Recognize(ctx context.Context, c change[M]) (*outcome, error) {
	after, undone, err := d.rehearse(ctx, c)
	if err != nil || len(undone) == 0 {
		return after, err
	}
	m := c.config.typed()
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
func (d typedDriver[M, D]) rehearse(ctx context.Context, c change[M]) (*outcome, typed.Fields, error) {
	design, designErr := c.config.design(ctx, c.prior)
	site, siteErr := siteOf(ctx, c.reach, c.config, c.inventory)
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
	inventory, undone, err := c.cluster.Recognize(ctx, plan)
	planned, viewsErr := d.plannedViews(ctx, c, site, inventory)
	views := notApplied(inventory)
	for id, record := range inventory.Records {
		if record.Digest != "" {
			views[id.String()] = planned[id.String()]
		}
	}
	return &outcome{inventory, views}, withoutRemovals(undone[design.Main()]), errors.Join(err, viewsErr)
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

func (m *typedModel) override(ctx context.Context, fields typed.Fields) error {
	metadata := object.Map(fields, "metadata")
	labels, labelsErr := tfvalue.As(ctx, m.Labels.Type(ctx), metadata["labels"])
	annotations, annotationsErr := tfvalue.As(ctx, m.Annotations.Type(ctx), metadata["annotations"])
	delete(metadata, "labels")
	if delete(metadata, "annotations"); len(metadata) == 0 {
		delete(fields, "metadata")
	}
	overrides, overridesErr := tfvalue.As(ctx, types.DynamicType, nonEmpty(fields))
	if err := errors.Join(labelsErr, annotationsErr, overridesErr); err != nil {
		return err
	}
	m.Labels, m.Annotations, m.Overrides = labels.(types.Map), annotations.(types.Map), overrides.(types.Dynamic)
	return nil
}

func (d typedDriver[M, D]) List(ctx context.Context, cluster *engine.Engine, _ string, query kube.Query) (names []string, err error) {
	ids, err := d.catalog.List(ctx, &typed.Site{Engine: cluster}, query)
	for _, id := range ids {
		names = append(names, path.Join(id.Namespace, id.Name))
	}
	return names, err
}
