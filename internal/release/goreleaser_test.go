package release

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const (
	project  = "terraform-provider-kubewright"
	platform = runtime.GOOS + "_" + runtime.GOARCH
)

// snapshot is what a release would upload, by file name.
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

func TestEveryPlatformIsReleased(t *testing.T) {
	builds := readConfig[goreleaserConfig](t).Builds
	require.Len(t, builds, 1)
	require.ElementsMatch(t, []string{"linux", "darwin", "windows"}, builds[0].Goos)
	require.ElementsMatch(t, []string{"amd64", "arm64"}, builds[0].Goarch)
	require.Empty(t, builds[0].Ignore)
	require.Empty(t, builds[0].Targets)
}

func buildSnapshot(t *testing.T, signer key) snapshot {
	t.Helper()
	// `goreleaser release` has no flag for one platform or another folder.
	dir := t.TempDir()
	dist, narrowed := filepath.Join(dir, "dist"), filepath.Join(dir, "goreleaser.yml")
	config := readConfig[map[string]any](t)
	config["dist"] = dist
	build := config["builds"].([]any)[0].(map[string]any)
	build["goos"], build["goarch"] = []string{runtime.GOOS}, []string{runtime.GOARCH}
	text, err := yaml.Marshal(config)
	require.NoError(t, err)
	write(t, narrowed, text)
	run(t, checkout, append(signer.env, "GPG_FINGERPRINT="+signer.fingerprint), "goreleaser", "release", "--snapshot", "--config", narrowed)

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
	// Extra files get their names only as they are uploaded, which a snapshot never is.
	names := strings.NewReplacer("{{ .ProjectName }}", project, "{{ .Version }}", s.version)
	for _, file := range readConfig[goreleaserConfig](t).Release.ExtraFiles {
		s.assets[names.Replace(file.NameTemplate)] = read(t, filepath.Join(checkout, file.Glob))
	}
	return s
}
