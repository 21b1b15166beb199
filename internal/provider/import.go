package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// importer finds what an import ID names, its cluster taken off, and writes nothing. Beside the
// inventory it returns the values of any attributes of its type's own.
type importer func(ctx context.Context, cluster *engine.Engine, name string) (engine.Inventory, map[string]any, error)

// importWith makes the state of a resource for what exists already. The next apply marks it.
func (l *lifecycle[M]) importWith(ctx context.Context, find importer, id string, resp *resource.ImportStateResponse) {
	const summary = "Cannot import"
	clusterName, name := splitImportID(id)
	cluster, err := l.clusters.engine(clusterName)
	if report(&resp.Diagnostics, summary, err) {
		return
	}
	inventory, attributes, err := find(ctx, cluster, name)
	if report(&resp.Diagnostics, summary, err) {
		return
	}
	views := map[string]string{}
	for id := range inventory.Records {
		views[id.String()] = engine.NotApplied
	}
	for _, values := range []map[string]any{{"id": inventory.Owner, "cluster": clusterName, "objects": views}, attributes} {
		for name, value := range values {
			resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
		}
	}
	report(&resp.Diagnostics, summary, saveInventory(ctx, resp.Private, inventory))
}

// splitImportID takes [cluster:] off an import ID. A colon after the first slash is part of a
// name, as in ClusterRole/system:basic-user.
func splitImportID(id string) (cluster types.String, rest string) {
	head, _, _ := strings.Cut(id, "/")
	if colon := strings.LastIndex(head, ":"); colon >= 0 {
		return types.StringValue(id[:colon]), id[colon+1:]
	}
	return types.StringNull(), id
}

// splitNamespacedName reads [namespace/]name.
func splitNamespacedName(text string) (namespace, name string, err error) {
	namespace, name, found := strings.Cut(text, "/")
	if !found {
		namespace, name = defaultNamespace, text
	}
	if isNamespace(namespace) != nil || isName(name) != nil {
		return "", "", errors.New("the ID is not of the form [cluster:][namespace/]name")
	}
	return namespace, name, nil
}
