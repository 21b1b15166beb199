package release

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const archiveSuffix = platform + ".zip"

func TestSnapshot(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_RELEASE") == "" {
		t.Skip("run `make check-release`")
	}
	publisher := newKey(t)
	s := buildSnapshot(t, publisher)
	t.Run("assets", func(t *testing.T) { checkAssets(t, s) })

	tampered := tamperedSnapshots(t, s, publisher)
	for cli, host := range registryHosts {
		t.Run(cli+" applies from a mirror", func(t *testing.T) {
			const config = "provider_installation {\n  filesystem_mirror { path = %q }\n}\n"
			mirror := t.TempDir()
			archive := filepath.Join(mirror, host, "kubewright", "kubewright", s.name(archiveSuffix))
			write(t, archive, s.asset(archiveSuffix))
			w := configuredWorkspace(t, cli, fmt.Sprintf(config, mirror))
			require.Contains(t, w.run("init"), "Installed kubewright/kubewright v"+s.version)
			applyQuickstart(t, w)
		})
		t.Run(cli+" applies from a registry", func(t *testing.T) {
			w := configuredWorkspace(t, cli, serveRegistry(t, host, s, publisher))
			require.Contains(t, w.run("init"), "signed, key ID "+publisher.id())
			require.Contains(t, w.lockFile(), "zh:"+s.checksums()[s.name(archiveSuffix)])
			applyQuickstart(t, w)
		})
		for name, test := range tampered {
			t.Run(cli+" rejects "+name, func(t *testing.T) {
				w := configuredWorkspace(t, cli, serveRegistry(t, host, test.snapshot, publisher))
				require.Regexp(t, test.wantError, w.fail("init"))
			})
		}
	}
}

type tamperedSnapshot struct {
	snapshot  snapshot
	wantError string
}

func tamperedSnapshots(t *testing.T, s snapshot, publisher key) map[string]tamperedSnapshot {
	t.Helper()
	return map[string]tamperedSnapshot{
		"another key's signature": {
			snapshot:  s.with("SHA256SUMS.sig", newKey(t).sign(t, s.asset("SHA256SUMS"))),
			wantError: `unknown\s+issuer`,
		},
		"the signature of other text": {
			snapshot:  s.with("SHA256SUMS.sig", publisher.sign(t, []byte("other"))),
			wantError: `invalid\s+signature`,
		},
		"another zip": {
			snapshot:  s.with(archiveSuffix, []byte("other")),
			wantError: `incorrect\s+checksum`,
		},
	}
}

func checkAssets(t *testing.T, s snapshot) {
	t.Helper()
	names := []string{s.name(archiveSuffix), s.name("manifest.json"), s.name("SHA256SUMS"), s.name("SHA256SUMS.sig")}
	require.ElementsMatch(t, names, slices.Collect(maps.Keys(s.assets)))
	require.JSONEq(t, `{"version": 1, "metadata": {"protocol_versions": ["6.0"]}}`, string(s.asset("manifest.json")))
	require.Equal(t, map[string]string{
		s.name(archiveSuffix):   fmt.Sprintf("%x", sha256.Sum256(s.asset(archiveSuffix))),
		s.name("manifest.json"): fmt.Sprintf("%x", sha256.Sum256(s.asset("manifest.json"))),
	}, s.checksums())
	require.NotContains(t, string(s.asset("SHA256SUMS.sig")), "BEGIN PGP")
	checkArchive(t, s.asset(archiveSuffix), project+"_v"+s.version)
}

func checkArchive(t *testing.T, content []byte, binary string) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	files := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool {
		return strings.HasPrefix(f.Name, "LICENSE")
	})
	require.Len(t, files, 1)
	require.Equal(t, binary, files[0].Name)
	require.Equal(t, fs.FileMode(0o755), files[0].Mode())

	program, err := fs.ReadFile(archive, binary)
	require.NoError(t, err)
	info, err := buildinfo.Read(bytes.NewReader(program))
	require.NoError(t, err)
	require.Contains(t, info.String(), "CGO_ENABLED=0", "the binary must not need a C library")
	t.Logf("the zip has %d bytes, and the program %d", len(content), len(program))
}

func applyQuickstart(t *testing.T, w *workspace) {
	t.Helper()
	kubeconfig := os.Getenv(lab.KubeconfigVariable)
	require.NotEmpty(t, kubeconfig, "run `make check-release`, which starts a cluster")
	w.env = append(w.env, "KUBECONFIG="+kubeconfig, "TF_VAR_wait=false") // The cluster has no nodes.
	w.run("apply", "-auto-approve")
	require.Equal(t, "Hello from Kubewright", w.run("output", "-raw", "greeting"))
	w.run("plan", "-detailed-exitcode")
	w.run("destroy", "-auto-approve")
}
