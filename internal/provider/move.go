package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/foreign"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const moveSummary = "Cannot move the resource"

// A move copies no values: Terraform would not carry their sensitivity to other attributes, and the plan would print them.

func (r *blueprintResource) MoveState(context.Context) []resource.StateMover {
	return r.mover(func(req resource.MoveStateRequest) (engine.Inventory, arguments, error) {
		source, err := foreign.Object(path.Base(req.SourceProviderAddress), req.SourceTypeName, req.SourceRawState.JSON)
		if source.Keeps {
			return source.Inventory, arguments{"on_destroy": "keep"}, err
		}
		return source.Inventory, nil, err
	})
}

func (r *releaseResource) MoveState(context.Context) []resource.StateMover {
	return r.mover(func(req resource.MoveStateRequest) (engine.Inventory, arguments, error) {
		if req.SourceTypeName != "helm_release" {
			return engine.Inventory{}, nil, fmt.Errorf("only a helm_release can become a release, not a %s", req.SourceTypeName)
		}
		var source struct{ Name, Namespace string } // These are the same in versions 2 and 3.
		err := json.Unmarshal(req.SourceRawState.JSON, &source)
		return helm.Moved(), arguments{"name": source.Name, "namespace": source.Namespace}, err
	})
}

func (l *lifecycle[M]) mover(convert func(resource.MoveStateRequest) (engine.Inventory, arguments, error)) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		inventory, found, err := convert(req)
		if report(&resp.Diagnostics, moveSummary, err) {
			return
		}
		state := l.newModel()
		resp.Diagnostics.Append(newState(ctx, &resp.TargetState, state, inventory, found)...)
		setIdentity(ctx, resp.TargetIdentity, state, &resp.Diagnostics)
		report(&resp.Diagnostics, moveSummary, saveInventory(ctx, resp.TargetPrivate, inventory))
	}}}
}

// isAstray reports whether moved state may belong to any of several clusters. Only a plan or an apply sees which.
func (l *lifecycle[M]) isAstray(inventory engine.Inventory) bool {
	return inventory.IsUnlocated() && (l.clusters == nil || l.clusters.named == nil || len(l.clusters.named) > 0)
}

// settleMove ends a move once it is applied. After a failure it keeps the cluster, if the objects were found there.
func settleMove(inventory *engine.Inventory, saved, planned *sharedModel) {
	isWritten := func(id object.ID) bool { return inventory.Records[id].Digest != "" }
	if !inventory.Unfinished {
		inventory.Move = nil
	} else if inventory.Move != nil && slices.ContainsFunc(inventory.IDs(), isWritten) {
		inventory.Move.Located, saved.Cluster = true, planned.Cluster
	}
}
