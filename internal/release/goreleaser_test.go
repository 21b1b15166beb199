package release

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const (
	project  = "terraform-provider-kubewright"
	platform = runtime.GOOS + "_" + runtime.GOARCH
)

// snapshot holds the assets that GoReleaser would upload, by file name.
type snapshot struct {
	version string
	assets  map[string][]byte
}

func (s snapshot) name(suffix string) string { return project + "_" + s.version + "_" + suffix }

func (s snapshot) asset(suffix string) []byte { return s.assets[s.name(suffix)] }

// with returns a copy in which one asset differs.
func (s snapshot) with(suffix string, content []byte) snapshot {
	s.assets = maps.Clone(s.assets)
	s.assets[s.name(suffix)] = content
	return s
}

type goreleaserConfig struct {
	Builds  []struct{ Goos, Goarch, Ignore, Targets []any }
	Release struct {
		ExtraFiles []struct {
			Glob         string
			NameTemplate string `json:"name_template"`
		} `json:"extra_files"`
	}
}

func readConfig[T any](t *testing.T) (config T) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal(read(t, filepath.Join(checkout, ".goreleaser.yml")), &config))
	return config
}

func TestEveryPlatformIsPublished(t *testing.T) {
	builds := readConfig[goreleaserConfig](t).Builds
	require.Len(t, builds, 1)
	require.ElementsMatch(t, []string{"linux", "darwin", "windows"}, builds[0].Goos)
	require.ElementsMatch(t, []string{"amd64", "arm64"}, builds[0].Goarch)
	require.Empty(t, builds[0].Ignore)
	require.Empty(t, builds[0].Targets)
}

func buildSnapshot(t *testing.T, signer key) snapshot {
	t.Helper()
	// `goreleaser release` has no flags to choose the platform or the output directory, so edit its configuration.
	dir := t.TempDir()
	dist := filepath.Join(dir, "dist")
	configPath := filepath.Join(dir, "goreleaser.yml")
	config := readConfig[map[string]any](t)
	config["dist"] = dist
	build := config["builds"].([]any)[0].(map[string]any)
	build["goos"] = []string{runtime.GOOS}
	build["goarch"] = []string{runtime.GOARCH}
	text, err := yaml.Marshal(config)
	require.NoError(t, err)
	write(t, configPath, text)
	env := append(slices.Clone(signer.env), "GPG_FINGERPRINT="+signer.fingerprint)
	run(t, checkout, env, "goreleaser", "release", "--snapshot", "--config", configPath)

	var metadata struct{ Version string }
	require.NoError(t, json.Unmarshal(read(t, filepath.Join(dist, "metadata.json")), &metadata))
	var artifacts []struct{ Name, Type string }
	require.NoError(t, json.Unmarshal(read(t, filepath.Join(dist, "artifacts.json")), &artifacts))

	s := snapshot{metadata.Version, map[string][]byte{}}
	for _, artifact := range artifacts {
		if artifact.Type != "Binary" && artifact.Type != "Metadata" {
			s.assets[artifact.Name] = read(t, filepath.Join(dist, artifact.Name))
		}
	}
	// GoReleaser names extra files only while uploading them, and a snapshot is not uploaded.
	names := strings.NewReplacer("{{ .ProjectName }}", project, "{{ .Version }}", s.version)
	for _, file := range readConfig[goreleaserConfig](t).Release.ExtraFiles {
		s.assets[names.Replace(file.NameTemplate)] = read(t, filepath.Join(checkout, file.Glob))
	}
	return s
}
