package jiva

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The operator ignores a volume that does not name its exact version, which no API reports.
const (
	versionLabel = "openebs.io/version"
	// pinAnnotation tells a refresh that the user has named the version.
	pinAnnotation = "kubewright.io/operator-version"
	// lastVersion is the last release of the archived project.
	lastVersion = "3.6.0"
)

var releaseNumber = regexp.MustCompile(`^\d+\.\d+\.\d+`)

func versionDetails(version string) typed.Fields {
	return typed.Fields{"desired": version, "status": typed.Fields{"current": version, "dependentsUpgraded": true}}
}

func versionOf(volume *unstructured.Unstructured) string {
	return object.Text(volume.Object, "versionDetails", "desired")
}

// detectVersion reads the operator's Deployment, and returns "" if there is none that tells.
func detectVersion(ctx context.Context, scope *typed.Scope) (string, error) {
	deployments, err := typed.IfAllowed(scope.List(ctx, object.Deployment, kube.Query{LabelSelector: versionLabel + ",!" + volumeLabel}))
	for _, deployment := range deployments {
		names := deployment.GetName() + " " + deployment.GetLabels()["openebs.io/component-name"]
		if !strings.Contains(names, "jiva") || !strings.Contains(names, "operator") {
			continue
		}
		var tag string
		for _, container := range object.Maps(deployment.Object, "spec", "template", "spec", "containers") {
			if _, after, found := strings.Cut(object.Text(container, "image"), "jiva-operator:"); found {
				tag = releaseNumber.FindString(after)
			}
		}
		return cmp.Or(tag, releaseNumber.FindString(deployment.GetLabels()[versionLabel])), nil
	}
	return "", err
}

// findVersion keeps that of a live volume, which may be nil, unless the operator tells another.
func findVersion(ctx context.Context, scope *typed.Scope, pinned string, live *unstructured.Unstructured) (version string, err error) {
	if version = pinned; version == "" {
		version, err = detectVersion(ctx, scope)
	}
	if version == "" && live != nil {
		version = versionOf(live)
	}
	if version == "" && err == nil {
		version = lastVersion
		scope.Warn("The Jiva operator's version is not known", "No Deployment tells it, so %s is assumed. Set operator_version to say so, or to name another.", lastVersion)
	}
	return version, err
}

// openGate names the operator's version in a volume. The operator upgrades a live one from there.
func openGate(live *unstructured.Unstructured, version string) typed.Fields {
	switch {
	case versionOf(live) == version:
		return nil
	case phaseOf(live) == "":
		return typed.Fields{"versionDetails": versionDetails(version)}
	default:
		return typed.Fields{"versionDetails": typed.Fields{"desired": version}}
	}
}
