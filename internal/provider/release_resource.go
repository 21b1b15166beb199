package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

type releaseResource struct {
	lifecycle[*releaseModel]
}

var _ resource.ResourceWithMoveState = (*releaseResource)(nil)

func newReleaseResource() kubernetesResource {
	return &releaseResource{lifecycle[*releaseModel]{
		name: "helm_release", schema: releaseSchema(), newModel: func() *releaseModel { return &releaseModel{} }, driver: releaseDriver{},
	}}
}

// Find leaves the values out, as it cannot tell which of them are sensitive.
func (releaseDriver) Find(ctx context.Context, cluster *engine.Engine, id string) (engine.Inventory, arguments, error) {
	namespace, name, err := splitNamespacedName(id)
	if err != nil {
		return engine.Inventory{}, nil, err
	}
	found, err := helm.Import(ctx, cluster, helm.Release{Namespace: namespace, Name: name})
	return found.Inventory, arguments{"namespace": namespace, "name": name, "chart": found.Revision.Chart, "version": found.Revision.Version}, err
}

// Recognize cannot tell: Helm does not record where a chart came from.
func (releaseDriver) Recognize(context.Context, change[*releaseModel]) (*outcome, error) {
	return nil, nil
}

func (releaseDriver) List(ctx context.Context, cluster *engine.Engine, _ string, query kube.Query) (names []string, err error) {
	releases, err := helm.List(ctx, cluster, query)
	for _, release := range releases {
		names = append(names, release.String())
	}
	return names, err
}
