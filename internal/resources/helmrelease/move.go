package helmrelease

import (
	"bytes"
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
	var source movedRelease
	err := json.Unmarshal(req.SourceRawState.JSON, &source)
	return helm.MovedInventory(!source.hadSecretValues()), source.arguments(), err
}

// movedRelease holds the attributes of a helm_release that cannot be sensitive. Terraform would not carry sensitivity
// over to this resource's attributes, so the plan would print such values.
type movedRelease struct {
	Name, Namespace string
	Verify          bool
	ReuseValues     bool `json:"reuse_values"`
	ResetValues     bool `json:"reset_values"`
	// PostRender is a list of at most one object in version 2 of that provider, and an object in version 3.
	PostRender json.RawMessage
	// These only tell whether there were secret values.
	SetSensitive  []struct{} `json:"set_sensitive"`
	SetWORevision *int64     `json:"set_wo_revision"`
}

func (r movedRelease) hadSecretValues() bool {
	return len(r.SetSensitive) > 0 || r.SetWORevision != nil || r.ReuseValues
}

// arguments include those that change what an upgrade installs, so that the plan shows if the new resource lacks one.
func (r movedRelease) arguments() attr.Arguments {
	arguments := attr.Arguments{"name": r.Name, "namespace": r.Namespace}
	if r.Verify {
		arguments["verify"] = true
	}
	if r.ReuseValues && !r.ResetValues {
		arguments["reuse_values"] = true
	}
	var program struct {
		Path string `json:"binary_path"`
	}
	if json.Unmarshal(bytes.Trim(r.PostRender, "[]"), &program) == nil && program.Path != "" {
		arguments["postrender"] = attr.Arguments{"binary_path": program.Path}
	}
	return arguments
}
