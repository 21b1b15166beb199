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

func (r *releaseResource) MoveState(context.Context) []resource.StateMover {
	return r.StateMovers(func(req resource.MoveStateRequest) (inventory.Inventory, attr.Arguments, error) {
		if req.SourceTypeName != "helm_release" {
			return inventory.Inventory{}, nil, fmt.Errorf("only a helm_release can become a release, not a %s", req.SourceTypeName)
		}
		var source struct{ Name, Namespace string } // These are the same in versions 2 and 3.
		err := json.Unmarshal(req.SourceRawState.JSON, &source)
		return helm.Moved(), attr.Arguments{"name": source.Name, "namespace": source.Namespace}, err
	})
}
