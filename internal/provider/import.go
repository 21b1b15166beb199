package provider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const importSummary = "Cannot import the object"

// splitImportID takes [cluster:] off an import ID. A colon after the first slash is part of a
// name, as in ClusterRole/system:basic-user.
func splitImportID(id string) (cluster types.String, rest string) {
	head, _, _ := strings.Cut(id, "/")
	if colon := strings.LastIndex(head, ":"); colon >= 0 {
		return types.StringValue(id[:colon]), id[colon+1:]
	}
	return types.StringNull(), id
}

// importObject makes the state of a resource that holds one existing object. The next apply marks it.
func (l *lifecycle) importObject(ctx context.Context, clusterName types.String, name object.ID, resp *resource.ImportStateResponse) {
	cluster, err := l.clusters.engine(clusterName)
	if report(&resp.Diagnostics, importSummary, err) {
		return
	}
	inventory, err := cluster.Import(ctx, name)
	if report(&resp.Diagnostics, importSummary, err) {
		return
	}
	views := map[string]string{inventory.IDs()[0].String(): engine.NotApplied}
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), inventory.Owner)...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("cluster"), clusterName)...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("objects"), views)...)
	report(&resp.Diagnostics, importSummary, saveInventory(ctx, resp.Private, inventory))
}
