package helmrelease

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// MoveState implements resource.ResourceWithMoveState.
func (r *releaseResource) MoveState(context.Context) []resource.StateMover {
	return r.StateMovers(readMovedRelease)
}

// readMovedRelease reads the state of the HashiCorp Helm provider's helm_release.
func readMovedRelease(req resource.MoveStateRequest) (inventory.Inventory, attr.Arguments, error) {
	if req.SourceTypeName != "helm_release" {
		return inventory.Inventory{}, nil, fmt.Errorf("only a helm_release can be moved to a "+
			"kubewright_helm_release, not a %s. Check the moved block", req.SourceTypeName)
	}
	var source struct{ Name, Namespace string } // These are the same in versions 2 and 3 of that provider.
	err := json.Unmarshal(req.SourceRawState.JSON, &source)
	return helm.MovedInventory(), attr.Arguments{"name": source.Name, "namespace": source.Namespace}, err
}
