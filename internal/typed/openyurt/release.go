// Package openyurt keeps node pools, and workloads that are spread over them, on every release
// from yurt-app-manager 0.6 to OpenYurt 1.7.
package openyurt

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const group = "apps.openyurt.io"

var poolKind = schema.GroupKind{Group: group, Kind: "NodePool"}

// The labels on nodes. The first is on the pods' nodes in every release.
const (
	poolLabel       = "apps.openyurt.io/nodepool"
	desiredLabel    = "apps.openyurt.io/desired-nodepool"
	edgeWorkerLabel = "openyurt.io/is-edge-worker"
)

// era is NodePool's storage version, which tells the releases apart. The other versions lose fields.
type era string

const (
	// legacy is yurt-app-manager and OpenYurt 1.3.
	legacy era = "v1alpha1"
	// sticky is 1.4 to 1.6, which never let a node leave its pool.
	sticky era = "v1beta1"
	// converting is 1.7, in which membership reconfigures the host.
	converting era = "v1beta2"
)

func eraOf(ctx context.Context, scope *typed.Scope) (era, error) {
	versions, err := scope.CRD(ctx, "nodepools."+group)
	for _, version := range versions {
		if version["storage"] == true {
			scope.Prefer(poolKind.WithVersion(object.Text(version, "name")))
			return era(object.Text(version, "name")), nil
		}
	}
	if err != nil {
		return "", err
	}
	return "", typed.NotYet("OpenYurt is not installed, or these credentials may not read the CRD of NodePool. If another resource installs it, add depends_on")
}

func (e era) joinLabel() string {
	if e == legacy {
		return desiredLabel
	}
	return poolLabel
}

const managerSelector = "app.kubernetes.io/name=yurt-manager"

// manager returns yurt-manager's container, or nil if it cannot be found.
func manager(ctx context.Context, scope *typed.Scope) (typed.Fields, error) {
	containers, err := typed.IfAllowed(managers(ctx, scope))
	if len(containers) == 0 {
		return nil, err
	}
	return containers[0], nil
}

// managers returns the container of each of yurt-manager's Deployments.
func managers(ctx context.Context, scope *typed.Scope) (found []typed.Fields, _ error) {
	deployments, err := scope.List(ctx, object.Deployment, kube.Query{LabelSelector: managerSelector})
	for _, deployment := range deployments {
		containers := object.Maps(deployment.Object, "spec", "template", "spec", "containers")
		// A sidecar may come first.
		named := slices.IndexFunc(containers, func(c typed.Fields) bool { return c["name"] == "yurt-manager" })
		if len(containers) > 0 {
			found = append(found, containers[max(named, 0)])
		}
	}
	return found, err
}

func convertsNodes(manager typed.Fields) bool {
	args, _ := manager["args"].([]any)
	return !slices.ContainsFunc(args, func(arg any) bool {
		text, _ := arg.(string)
		return strings.Contains(text, "-yurtnodeconversion") || strings.Contains(text, "-yurt-node-conversion-controller")
	})
}
