package openyurt

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const managerSelector = "app.kubernetes.io/name=yurt-manager"

// managerContainer is the main container of a yurt-manager Deployment.
type managerContainer struct {
	Image   string   `json:"image"`
	Command []string `json:"command"`
	Args    []string `json:"args"`
}

// listManagers returns the main container of every yurt-manager Deployment in the cluster.
func listManagers(ctx context.Context, scope *typed.Scope) ([]managerContainer, error) {
	deployments, err := scope.List(ctx, object.Deployment, kube.ListOptions{LabelSelector: managerSelector})
	return managersIn(deployments), err
}

func managersIn(deployments []*unstructured.Unstructured) (managers []managerContainer) {
	for _, deployment := range deployments {
		containers := containersOf(deployment.Object)
		if len(containers) == 0 {
			continue
		}
		// The first container is only the fallback, because it may be a sidecar.
		named := slices.IndexFunc(containers, func(c typed.Fields) bool { return c["name"] == "yurt-manager" })
		managers = append(managers, typed.FromFields[managerContainer](containers[max(named, 0)]))
	}
	return managers
}

// runs reports whether a controller is on, given its alias and its full name. The first entry of --controllers that
// names the controller decides. Without such an entry it is on if the flag has "*", which is the default.
func (m managerContainer) runs(names ...string) bool {
	var entries []string
	args := slices.Concat(m.Command, m.Args)
	for i, arg := range args {
		if list, ok := strings.CutPrefix(arg, "--controllers="); ok {
			entries = append(entries, strings.Split(list, ",")...)
		} else if i > 0 && args[i-1] == "--controllers" {
			entries = append(entries, strings.Split(arg, ",")...)
		}
	}
	for _, entry := range entries {
		if name, isOff := strings.CutPrefix(entry, "-"); slices.Contains(names, name) {
			return !isOff
		}
	}
	return entries == nil || slices.Contains(entries, "*")
}

// isOlderThan is false if the image's tag names no version.
func (m managerContainer) isOlderThan(other *semver.Version) bool {
	version := imageVersion(m.Image)
	return version != nil && version.LessThan(other)
}

var firstWithConversion = semver.MustParse("1.7.0-0")

func (m managerContainer) convertsNodes() bool {
	return !m.isOlderThan(firstWithConversion) && m.runs("yurtnodeconversion", "yurt-node-conversion-controller")
}

// isConversionOff is false if there are no managers, because yurt-manager may run where we cannot see it.
func isConversionOff(managers []managerContainer) bool {
	return len(managers) > 0 && !slices.ContainsFunc(managers, managerContainer.convertsNodes)
}

// Every yurt-manager from 1.5.0 to 1.7.0 panics when it computes the status of a YurtAppSet of StatefulSets.
// The fix, openyurtio/openyurt#2646, is on the main branch but was not backported to 1.7 or earlier, so we
// cannot assume that a later patch version has it.
var (
	lastKnownPanic   = semver.MustParse("1.7.0")
	firstFixedSeries = semver.MustParse("1.8.0-0")
)

const statefulSetRequirement = "statefulset_spec needs yurt-manager 1.8 or later, because 1.5.0 to 1.7.0 panic on it"

// checkStatefulSetSupport fails unless every yurt-manager is certain to have the fix. A manager that
// crash-loops would block all the writes that its webhooks check.
func checkStatefulSetSupport(ctx context.Context, scope *typed.Scope) error {
	managers, err := listManagers(ctx, scope)
	switch {
	case apierrors.IsForbidden(err):
		return errors.New("yurt-manager's version is unknown, because these credentials may not list Deployments " +
			"in all namespaces. " + statefulSetRequirement + ". Grant that permission, or use deployment_spec")
	case err != nil:
		return err
	case len(managers) == 0:
		return typed.NotYet("yurt-manager's version is unknown, because no Deployment has the label %s. %s. "+
			"Label its Deployment, add depends_on if another resource installs it, or use deployment_spec",
			managerSelector, statefulSetRequirement)
	}
	for _, manager := range managers {
		if err := checkManagerImage(manager.Image); err != nil {
			return err
		}
	}
	return nil
}

// checkManagerImage fails unless the image's tag names a version that can run StatefulSets.
func checkManagerImage(image string) error {
	const advice = "Upgrade to yurt-manager 1.8 or later, or use deployment_spec"
	version := imageVersion(image)
	switch {
	case version == nil:
		return fmt.Errorf("yurt-manager's version is unknown, because its image %s has no tag such as v1.8.0. %s. "+
			"Add the version's tag to the image (a digest may follow it), or use deployment_spec",
			image, statefulSetRequirement)
	case !version.GreaterThan(lastKnownPanic):
		return fmt.Errorf("yurt-manager %s panics on a YurtAppSet of StatefulSets. %s", version, advice)
	case version.LessThan(firstFixedSeries):
		return fmt.Errorf("yurt-manager %s is not known to have the fix for the panic of 1.7.0 on a YurtAppSet of "+
			"StatefulSets. %s", version, advice)
	default:
		return nil
	}
}

// imageVersion returns nil unless the tag has the form vX.Y.Z, so that a date or a build number is not
// mistaken for a version.
func imageVersion(image string) *semver.Version {
	name, _, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(name), ":v")
	version, err := semver.StrictNewVersion(tag)
	if err != nil {
		return nil
	}
	return version
}
