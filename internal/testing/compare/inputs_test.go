package compare

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func folderOf(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, writeFiles(dir, map[string]string{name: "[{object: Pod/a}]"}))
	}
	return dir
}

func TestReadInputs(t *testing.T) {
	dir := folderOf(t, "README.md", ".git/config",
		"shop/1.10.0/Chart.yaml", "shop/1.10.0/ci/new.yaml", "shop/1.10.0/ci/README.md",
		"shop/v1.9.0/Chart.yaml", "shop/v1.9.0/ci/old.yaml", "shop/setup.yaml",
		"overlay/1/kustomization.yaml", "plain/1/ci/pod.yaml")
	in := func(name string) string { return filepath.Join(dir, name) }

	inputs, err := ReadInputs(dir)
	require.NoError(t, err)
	require.Equal(t, []Input{
		{Name: "overlay", Format: Kustomization, Versions: []string{in("overlay/1")}, Values: []string{}},
		{Name: "plain", Format: Manifests, Versions: []string{in("plain/1")}, Values: []string{}},
		{
			Name: "shop", Format: Chart, Versions: []string{in("shop/v1.9.0"), in("shop/1.10.0")},
			Values: []string{"new.yaml", "old.yaml"}, Setup: in("shop/setup.yaml"),
		},
	}, inputs)
	require.Equal(t, []step{
		{Name: "shop", Format: Chart, Dir: in("shop/v1.9.0")},
		{Name: "shop", Format: Chart, Dir: in("shop/1.10.0"), Values: in("shop/1.10.0/ci/new.yaml"), Last: true},
	}, stepsOf(inputs[2], "new.yaml"))
}

func TestReadInputsRefusesABadLayout(t *testing.T) {
	for want, files := range map[string][]string{
		"has no inputs":                          {"pod.yaml"},
		"shop has no versions":                   {"shop/Chart.yaml"},
		"templates is not named after a version": {"shop/templates/pod.yaml"},
		"mixes formats (chart and manifests)":    {"shop/1/Chart.yaml", "shop/2/pod.yaml"},
		"entry 1 needs an object and a reason":   {"shop/1/Chart.yaml", "shop/expected.yaml"},
	} {
		_, err := ReadInputs(folderOf(t, files...))
		require.ErrorContains(t, err, want)
	}
}

func TestOurInputsStateWhatKubewrightMustGive(t *testing.T) {
	inputs, err := ReadInputs("testdata")
	require.NoError(t, err)
	for _, input := range inputs {
		for _, e := range input.Expected {
			require.NotEmpty(t, e.Version, "%s: %s %s", input.Name, e.Object, e.Path)
			require.NotEmpty(t, e.Kubewright, "%s: %s %s", input.Name, e.Object, e.Path)
		}
	}
}
