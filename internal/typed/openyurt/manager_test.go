package openyurt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestCheckManagerImage(t *testing.T) {
	const unknown = "version is unknown"
	for image, want := range map[string]string{
		"openyurt/yurt-manager:v1.5.0":            "1.5.0 panics",
		"openyurt/yurt-manager:v1.5.1":            "1.5.1 panics",
		"openyurt/yurt-manager:v1.6.0":            "1.6.0 panics",
		"openyurt/yurt-manager:v1.6.1@sha256:00":  "1.6.1 panics",
		"openyurt/yurt-manager:v1.7.0":            "1.7.0 panics",
		"openyurt/yurt-manager:v1.7.0-arm64":      "1.7.0-arm64 panics",
		"openyurt/yurt-manager:v1.7.1":            "1.7.1 is not known to have the fix",
		"openyurt/yurt-manager@sha256:00":         unknown,
		"openyurt/yurt-manager:latest":            unknown,
		"openyurt/yurt-manager:v2":                unknown,
		"openyurt/yurt-manager:2026.1.5":          unknown,
		"mirror.test:5000/yurt-manager":           unknown,
		"":                                        unknown,
		"openyurt/yurt-manager:v1.8.0-dev":        "",
		"openyurt/yurt-manager:v1.8.0@sha256:00":  "",
		"mirror.test:5000/a/yurt-manager:v1.10.2": "",
	} {
		t.Run(image, func(t *testing.T) { requireError(t, want, checkManagerImage(image)) })
	}
}

func TestManagersIn(t *testing.T) {
	var deployments []*unstructured.Unstructured
	for _, containers := range []string{
		"[{name: sidecar, image: a}, {name: yurt-manager, image: b, args: [--v=2]}]",
		"[{name: manager, image: c}, {name: sidecar, image: d}]",
		"[]",
	} {
		deployments = append(deployments, parseObject("spec: {template: {spec: {containers: "+containers+"}}}"))
	}
	require.Equal(t, []managerContainer{{Image: "b", Args: []string{"--v=2"}}, {Image: "c"}}, managersIn(deployments))
}

func TestConvertsNodes(t *testing.T) {
	for args, want := range map[string]bool{
		"--controllers=-nodelifecycle,*":                   true,
		"--controllers=-yurtnodeconversion,*":              false,
		"--controllers=-yurt-node-conversion-controller,*": false,
		"--v=4":                                                   true,
		"--controllers=*,-yurtnodeconversion":                     false,
		"--controllers -yurtnodeconversion,*":                     false,
		"--controllers=nodepool,yurtappset":                       false,
		"--controllers=nodepool --controllers=yurtnodeconversion": true,
		"--controllers=yurtnodeconversion,-yurtnodeconversion":    true,
	} {
		require.Equal(t, want, managerContainer{Args: strings.Fields(args)}.convertsNodes(), args)
		require.Equal(t, want, managerContainer{Command: strings.Fields(args)}.convertsNodes(), args)
	}
	for tag, want := range map[string]bool{"v1.6.1": false, "v1.7.0-arm64": true, "latest": true} {
		require.Equal(t, want, managerContainer{Image: "yurt-manager:" + tag}.convertsNodes(), tag)
	}
}
