package openyurt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Every release from 1.5.0 to 1.7.0 panics as it computes the status of a YurtAppSet of StatefulSets. The fix,
// openyurtio/openyurt#2646, is on the main branch but on no release branch up to 1.7, so no patch release of
// those can be assumed to have it.
var (
	lastKnownPanic   = semver.MustParse("1.7.0")
	firstFixedSeries = semver.MustParse("1.8.0-0")
)

const statefulSetRisk = "statefulset_spec needs yurt-manager 1.8 or later, as 1.5.0 to 1.7.0 panic on it"

// checkStatefulSets refuses unless the fix is certain: a manager that crash-loops blocks every write that its
// webhooks check.
func (w *Workload) checkStatefulSets(ctx context.Context, scope *typed.Scope) error {
	if w.Template.Kind != object.StatefulSet {
		return nil
	}
	containers, err := managers(ctx, scope)
	switch {
	case apierrors.IsForbidden(err):
		return errors.New("yurt-manager's version is unknown, as these credentials may not list Deployments in all " +
			"namespaces. " + statefulSetRisk + ". Grant that right, or use deployment_spec")
	case err != nil:
		return err
	case len(containers) == 0:
		return typed.NotYet("yurt-manager's version is unknown, as no Deployment has the label %s. %s. "+
			"Label its Deployment, add depends_on if another resource installs it, or use deployment_spec",
			managerSelector, statefulSetRisk)
	}
	for _, container := range containers {
		if err := checkManagerImage(object.Text(container, "image")); err != nil {
			return err
		}
	}
	return nil
}

// checkManagerImage returns nil if the image's tag names a release that can run StatefulSets.
func checkManagerImage(image string) error {
	const upgrade = "Use deployment_spec, or yurt-manager 1.8 or later"
	switch version := versionOf(image); {
	case version == nil:
		return fmt.Errorf("yurt-manager's version is unknown, as its image %s has no tag such as v1.8.0. %s. "+
			"Name the image with its version's tag, which a digest may follow, or use deployment_spec",
			image, statefulSetRisk)
	case !version.GreaterThan(lastKnownPanic):
		return fmt.Errorf("yurt-manager %s panics on a YurtAppSet of StatefulSets. %s", version, upgrade)
	case version.LessThan(firstFixedSeries):
		return fmt.Errorf("yurt-manager %s is not known to have the fix for the panic of 1.7.0 on a YurtAppSet of "+
			"StatefulSets. %s", version, upgrade)
	default:
		return nil
	}
}

// versionOf returns nil unless the tag is spelt as OpenYurt's are: a date or a build number is no version.
func versionOf(image string) *semver.Version {
	name, _, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":v")
	version, err := semver.StrictNewVersion(tag)
	if err != nil {
		return nil
	}
	return version
}
