package helmrelease

import (
	"context"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

// Find does not import the release's values, because it cannot tell which of them are sensitive.
func (driver) Find(ctx context.Context, cluster *engine.Engine, id string) (
	inventory.Inventory, attr.Arguments, error,
) {
	namespace, name, err := attr.SplitNamespacedName(id)
	if err != nil {
		return inventory.Inventory{}, nil, err
	}
	found, err := helm.Import(ctx, cluster, helm.Release{Namespace: namespace, Name: name})
	return found.Inventory, attr.Arguments{
		"namespace": namespace,
		"name":      name,
		"chart":     found.Revision.Chart,
		"version":   found.Revision.Version,
	}, err
}

// MatchImported returns no outcome. Helm does not record where a chart came from, so there is no chart to render.
func (driver) MatchImported(context.Context, lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	return nil, nil
}

func (driver) List(ctx context.Context, cluster *engine.Engine, _ string, query kube.ListOptions) ([]string, error) {
	var names []string
	releases, err := helm.List(ctx, cluster, query)
	for _, release := range releases {
		names = append(names, release.String())
	}
	return names, err
}
