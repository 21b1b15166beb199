package chart_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"helm.sh/helm/v3/pkg/downloader"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func writeFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// writeSigned writes an archive with its provenance file, if any, and returns the archive's path.
func writeSigned(t *testing.T, c acctest.Chart, provenance []byte) string {
	t.Helper()
	path := writeFile(t, c.FileName(), c.Archive(t))
	if provenance != nil {
		require.NoError(t, os.WriteFile(path+".prov", provenance, 0o600))
	}
	return path
}

func verify(t *testing.T, ref chart.Reference, keyring string) error {
	ref.Verify = true
	ref.Keyring = keyring
	_, err := new(chart.Source).Get(t.Context(), ref)
	return err
}

func isUnavailable(err error) bool {
	_, ok := errors.AsType[*chart.UnavailableError](err)
	return ok
}

func TestVerify(t *testing.T) {
	app := acctest.NewChart("1.0.0+build.7")
	signer := acctest.NewSigner(t)
	keyring := signer.Keyring()
	edited := bytes.Replace(signer.Sign(app), []byte("name: app"), []byte("name: other"), 1)
	for name, test := range map[string]struct {
		provenance []byte
		want       string
	}{
		"signed":            {signer.Sign(app), ""},
		"unsigned":          {nil, "it has no provenance file"},
		"another key":       {acctest.NewSigner(t).Sign(app), "the key that signed it is not in keyring"},
		"another version":   {signer.Sign(acctest.NewChart("0.9.0")), "is not for app-1.0.0+build.7.tgz"},
		"changed archive":   {signer.Sign(app.With("values.yaml", "a: 1")), "is not the one that was signed"},
		"edited provenance": {edited, "the signature of its provenance file is not valid"},
		"error page":        {[]byte("<html>"), "holds no PGP signature"},
	} {
		t.Run(name, func(t *testing.T) {
			server := acctest.NewChartServer(t, false)
			if test.provenance == nil {
				server.Publish(app)
			} else {
				server.PublishSigned(app, test.provenance)
			}
			local := writeSigned(t, app, test.provenance)
			_, helmErr := downloader.VerifyChart(local, keyring)
			require.Equal(t, test.want == "", helmErr == nil, "Helm disagrees: %v", helmErr)

			for _, ref := range []chart.Reference{
				{Chart: local},
				{Chart: "app", Repository: server.URL},
				{Chart: server.URL + "/archives/" + app.FileName() + "?token=1"},
				{Chart: "app", Repository: server.OCI},
				{Chart: server.OCI + "/app:" + app.Version},
			} {
				// A copy that the same source has loaded without verifying must not count.
				var source chart.Source
				_, err := source.Get(t.Context(), ref)
				require.NoError(t, err)
				ref.Verify = true
				ref.Keyring = keyring
				_, err = source.Get(t.Context(), ref)
				if test.want == "" {
					require.NoError(t, err)
					continue
				}
				require.ErrorContains(t, err, test.want, ref)
				require.False(t, isUnavailable(err), "a plan would only warn about %s", ref)
			}
		})
	}
}

func TestVerifyByDigest(t *testing.T) {
	app := acctest.NewChart("1.0.0")
	signer := acctest.NewSigner(t)
	server := acctest.NewChartServer(t, false)
	pinned := func(signed acctest.Chart) chart.Reference {
		return chart.Reference{Chart: server.OCI + "/app@" + server.PublishSigned(app, signer.Sign(signed))}
	}
	require.NoError(t, verify(t, pinned(app), signer.Keyring()))
	err := verify(t, pinned(acctest.NewChart("0.9.0")), signer.Keyring())
	require.ErrorContains(t, err, "is not the one that was signed")
}

func TestVerifyAnOCIChartInAnIndex(t *testing.T) {
	app := acctest.NewChart("1.0.0")
	signer := acctest.NewSigner(t)
	server := acctest.NewChartServer(t, false)
	server.PublishSigned(app, signer.Sign(app))
	index := serve(t, []byte("entries: {app: [{version: 1.0.0, urls: ['"+server.OCI+"/app:1.0.0']}]}"))
	ref := chart.Reference{Chart: "app", Repository: index}
	require.NoError(t, verify(t, ref, signer.Keyring()))
	require.ErrorContains(t, verify(t, ref, acctest.NewSigner(t).Keyring()), "is not in keyring")
}

func TestVerifyRefusesAFolder(t *testing.T) {
	folder := chart.Reference{Chart: inFolder(t, acctest.NewChart("1.0.0"))}
	require.ErrorContains(t, verify(t, folder, acctest.NewSigner(t).Keyring()), "a folder cannot be verified")
}

func TestProvenanceThatCannotBeFetched(t *testing.T) {
	archive := acctest.NewChart("1.0.0").Archive(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".prov") {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = w.Write(archive)
	}))
	defer server.Close()
	err := verify(t, chart.Reference{Chart: server.URL + "/app-1.0.0.tgz"}, acctest.NewSigner(t).Keyring())
	require.ErrorContains(t, err, "reading its provenance file: the server answered 403")
	require.True(t, isUnavailable(err))
}

func armored(t *testing.T, signer acctest.Signer) string {
	t.Helper()
	var text strings.Builder
	block, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	require.NoError(t, err)
	require.NoError(t, signer.Serialize(block))
	require.NoError(t, block.Close())
	return text.String()
}

func TestKeyrings(t *testing.T) {
	app := acctest.NewChart("1.0.0")
	signer := acctest.NewSigner(t)
	ref := chart.Reference{Chart: writeSigned(t, app, signer.Sign(app))}

	keys := "Our keys\n" + armored(t, acctest.NewSigner(t)) + "\nThe newest\n" + armored(t, signer)
	require.NoError(t, verify(t, ref, writeFile(t, "KEYS", []byte(keys))))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(keys))
	require.NoError(t, err)
	withBOM := chart.Reference{Chart: writeSigned(t, app, append([]byte("\ufeff"), signer.Sign(app)...))}
	require.NoError(t, verify(t, withBOM, writeFile(t, "KEYS", utf16)))
	t.Setenv("GNUPGHOME", filepath.Dir(signer.Keyring()))
	require.NoError(t, verify(t, ref, ""))

	require.NoError(t, signer.RevokeKey(packet.KeyCompromised, "", nil))
	for want, keyring := range map[string]string{
		"has been revoked":          signer.Keyring(),
		"reading the keyring: open": filepath.Join(t.TempDir(), "absent"),
		"it holds no key":           writeFile(t, "empty", nil),
		"text cannot be used":       writeFile(t, "text", []byte("text")),
		"keybox format":             writeFile(t, "pubring.kbx", []byte("\x00\x00\x00\x20\x01\x01\x00\x02KBXf")),
		"is the path of a file":     keys,
	} {
		err := verify(t, ref, keyring)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "BEGIN PGP")
		require.False(t, isUnavailable(err), want)
	}
}

func TestIndexCannotPassOffAnotherSignedChart(t *testing.T) {
	other := acctest.NewChart("1.0.0").Named("other")
	signer := acctest.NewSigner(t)
	server := acctest.NewChartServer(t, false)
	digest := server.PublishSigned(other, signer.Sign(other))
	for _, address := range []string{
		server.URL + "/archives/" + other.FileName(), server.OCI + "/other:1.0.0", server.OCI + "/other@" + digest,
	} {
		urls := ", urls: ['" + address + "']}]"
		index := serve(t, []byte("entries: {app: [{version: 1.0.0"+urls+", other: [{version: 2.0.0"+urls+"}"))
		for name, want := range map[string]string{"app": "app-1.0.0.tgz", "other": "other-2.0.0.tgz"} {
			err := verify(t, chart.Reference{Chart: name, Repository: index}, signer.Keyring())
			require.ErrorContains(t, err, "its provenance file is not for "+want, address)
		}
	}
}
