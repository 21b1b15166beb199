package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
)

type releaseResource struct {
	lifecycle[*releaseModel]
}

var (
	_ resource.ResourceWithConfigure   = (*releaseResource)(nil)
	_ resource.ResourceWithImportState = (*releaseResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*releaseResource)(nil)
)

func newReleaseResource() resource.Resource {
	return &releaseResource{lifecycle[*releaseModel]{
		name: "helm_release", schema: releaseSchema(), newModel: func() *releaseModel { return &releaseModel{} }, driver: releaseDriver{},
	}}
}

func (r *releaseResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	r.importWith(ctx, importRelease, req.ID, resp)
}

// importRelease leaves the values out, as it cannot tell which of them are sensitive.
func importRelease(ctx context.Context, cluster *engine.Engine, id string) (engine.Inventory, map[string]any, error) {
	namespace, name, err := splitNamespacedName(id)
	if err != nil {
		return engine.Inventory{}, nil, err
	}
	found, err := helm.Import(ctx, cluster, helm.Release{Namespace: namespace, Name: name})
	return found.Inventory, map[string]any{"namespace": namespace, "name": name, "chart": found.Revision.Chart, "version": found.Revision.Version}, err
}
