package jiva

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The operator ignores a JivaVolume unless its versionDetails name the operator's exact version. No API reports
// that version, so it is read from the operator's Deployment unless the user pins it.
const (
	versionLabel = "openebs.io/version"
	// pinAnnotation records a pinned version on the JivaVolume, so that a refresh or an import can find it.
	pinAnnotation = "kubewright.io/operator-version"
	// finalVersion is the last version that the project published before it was archived.
	finalVersion = "3.6.0"
)

var versionNumber = regexp.MustCompile(`^\d+\.\d+\.\d+`)

func versionDetails(version string) typed.Fields {
	return typed.Fields{"desired": version, "status": typed.Fields{"current": version, "dependentsUpgraded": true}}
}

func versionOf(volume *unstructured.Unstructured) string {
	return object.String(volume.Object, "versionDetails", "desired")
}

// operatorVersion returns the first version that is known: the pinned version, the version of the operator's
// Deployment, or the version in the live volume, which may be nil. Otherwise it warns and assumes finalVersion.
func operatorVersion(
	ctx context.Context, scope *typed.Scope, pinned string, live *unstructured.Unstructured,
) (string, error) {
	if pinned != "" {
		return pinned, nil
	}
	detected, err := detectVersion(ctx, scope)
	if err != nil || detected != "" {
		return detected, err
	}
	if live != nil && versionOf(live) != "" {
		return versionOf(live), nil
	}
	scope.Warn("The Jiva operator's version is not known",
		"No Deployment of the operator with a version number was found, so %s is assumed. "+
			"Set operator_version to the installed version to remove this warning.", finalVersion)
	return finalVersion, nil
}

// detectVersion returns "" if it finds no Deployment of the operator, or that Deployment has no version number.
func detectVersion(ctx context.Context, scope *typed.Scope) (string, error) {
	// The selector's second requirement excludes the Deployments that the operator creates for volumes.
	query := kube.ListOptions{LabelSelector: versionLabel + ",!" + volumeLabel}
	deployments, err := typed.IgnoreForbidden(scope.List(ctx, object.Deployment, query))
	i := slices.IndexFunc(deployments, isOperator)
	if i < 0 {
		return "", err
	}
	return deployedVersion(deployments[i]), nil
}

func isOperator(deployment *unstructured.Unstructured) bool {
	names := deployment.GetName() + " " + deployment.GetLabels()["openebs.io/component-name"]
	return strings.Contains(names, "jiva") && strings.Contains(names, "operator")
}

// deployedVersion prefers the image's tag to the Deployment's label.
func deployedVersion(deployment *unstructured.Unstructured) string {
	var fromImage string
	for _, container := range object.Maps(deployment.Object, "spec", "template", "spec", "containers") {
		if _, tag, ok := strings.Cut(object.String(container, "image"), "jiva-operator:"); ok {
			fromImage = versionNumber.FindString(tag)
		}
	}
	return cmp.Or(fromImage, versionNumber.FindString(deployment.GetLabels()[versionLabel]))
}

// versionPatch returns the merge patch that makes the operator reconcile a volume, or nil if the volume already
// names the operator's version.
func versionPatch(volume *unstructured.Unstructured, version string) typed.Fields {
	switch {
	case versionOf(volume) == version:
		return nil
	case phaseOf(volume) == "": // No operator has seen the volume, so there is nothing to upgrade.
		return typed.Fields{"versionDetails": versionDetails(version)}
	default: // The operator upgrades the volume, and then sets the current version itself.
		return typed.Fields{"versionDetails": typed.Fields{"desired": version}}
	}
}
