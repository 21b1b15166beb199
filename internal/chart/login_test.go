package chart_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func getApp(t *testing.T, repository string, entries ...chart.RegistrySettings) error {
	_, err := sourceOf(t, entries...).Get(t.Context(), chart.Reference{Chart: "app", Repository: repository})
	return err
}

func privateServer(t *testing.T) *acctest.ChartServer {
	server := acctest.NewChartServer(t, false)
	server.Publish(acctest.NewChart("1.0.0"))
	server.RequirePassword("hunter2")
	return server
}

// dockerAuth returns a config.json as `docker login` writes it when there is no credential helper.
func dockerAuth(host, login string) string {
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte(login)))
}

func TestDockerConfig(t *testing.T) {
	server := privateServer(t)
	host := server.Listener.Addr().String()
	const login = `{"Username": "reader", "Secret": "hunter2"}`
	helpers := t.TempDir()
	t.Setenv("PATH", helpers)
	for name, script := range map[string]string{
		"good":    fmt.Sprintf(`read -r server; [ "$1 $server" = "get %s" ] && echo '%s'`, host, login),
		"empty":   "echo credentials not found in native keychain; exit 1",
		"failing": "echo hunter2; exit 3",
		"garbled": "echo hunter2",
	} {
		path := filepath.Join(helpers, "docker-credential-"+name)
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
	}

	for config, want := range map[string]string{
		dockerAuth(host, "reader:hunter2"): "",
		`{"credsStore": "good"}`:           "",

		`{"credsStore": "failing", "credHelpers": {"` + host + `": "good"}}`: "",

		dockerAuth(host, "reader:wrong"):           "Check the login",
		dockerAuth("other.test", "reader:hunter2"): "has no login for " + host,
		dockerAuth(host, "hunter2"):                "is not valid. Log in again",
		`{"auths": hunter2}`:                       "cannot be read as Docker's config.json",
		`{"credsStore": "empty"}`:                  "has no login for " + host,
		`{"credsStore": "garbled"}`:                "its answer is not a login",
		`{"credsStore": "absent"}`:                 `"docker-credential-absent": executable file not found`,
		`{"credsStore": "failing"}`:                "exit status 3. To see why, run `echo " + host + " | docker-cred",
	} {
		path := writeFile(t, "config.json", []byte(config))
		for _, repository := range []string{server.URL, server.OCI} {
			err := getApp(t, repository, chart.RegistrySettings{URL: repository, DockerConfig: path})
			if want == "" {
				require.NoError(t, err, config)
				continue
			}
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestDockerConfigIsReadOnlyIfNamed(t *testing.T) {
	server := privateServer(t)
	path := writeFile(t, "config.json", []byte(dockerAuth(server.Listener.Addr().String(), "reader:hunter2")))
	t.Setenv("DOCKER_CONFIG", filepath.Dir(path))
	t.Setenv("HELM_REGISTRY_CONFIG", path)
	require.ErrorContains(t, getApp(t, server.OCI), "hold no login")
	forAnotherPath := chart.RegistrySettings{URL: server.OCI + "/other", DockerConfig: path}
	require.ErrorContains(t, getApp(t, server.OCI, forAnotherPath), "hold no login")
}

func TestDockerConfigMayBeWrittenDuringTheApply(t *testing.T) {
	server := privateServer(t)
	path := filepath.Join(t.TempDir(), "config.json")
	source := sourceOf(t, chart.RegistrySettings{URL: server.OCI, DockerConfig: path})
	ref := chart.Reference{Chart: "app", Repository: server.OCI}
	_, err := source.Get(t.Context(), ref)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, "reading docker_config")

	require.NoError(t, os.WriteFile(path, []byte(dockerAuth(server.Listener.Addr().String(), "reader:hunter2")), 0o600))
	_, err = source.Get(t.Context(), ref)
	require.NoError(t, err)
}

// Some registries, such as Azure's, log in with an identity token, which is exchanged for a bearer token.
func TestDockerIdentityToken(t *testing.T) {
	charts := acctest.NewChartServer(t, false)
	charts.Publish(acctest.NewChart("1.0.0"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token" && r.PostFormValue("refresh_token") == "identity":
			_, _ = io.WriteString(w, `{"access_token": "bearer"}`)
		case r.Header.Get("Authorization") == "Bearer bearer":
			charts.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	path := writeFile(t, "config.json", fmt.Appendf(nil, `{"auths": {%q: {"identitytoken": "identity"}}}`, host))
	require.NoError(t, getApp(t, "oci://"+host+"/charts", chart.RegistrySettings{URL: server.URL, DockerConfig: path}))
}

func TestClientCertificates(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	require.NoError(t, err)
	charts := acctest.NewChartServer(t, false)
	charts.Publish(acctest.NewChart("1.0.0"))
	server := httptest.NewUnstartedServer(charts)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})

	for _, repository := range []string{server.URL, "oci://" + server.Listener.Addr().String() + "/charts"} {
		settings := chart.RegistrySettings{URL: repository, CACertificate: string(ca)}
		require.ErrorContains(t, getApp(t, repository, settings), "certificate required. Give a client_certificate")
		settings.ClientCertificate = string(certificate)
		settings.ClientKey = string(key)
		require.NoError(t, getApp(t, repository, settings))
	}
}

// A second entry does the job of Helm's --pass-credentials, for only the server that it names.
func TestArchivesOnAnotherServerGetItsOwnLogin(t *testing.T) {
	archives := privateServer(t)
	index := serve(t, []byte("entries: {app: [{version: 1.0.0, urls: ['"+archives.URL+"/archives/app-1.0.0.tgz']}]}"))
	login := func(url string) chart.RegistrySettings {
		return chart.RegistrySettings{URL: url, Username: acctest.ChartUser, Password: "hunter2"}
	}
	err := getApp(t, index, login(index))
	require.ErrorContains(t, err, archives.URL+"/archives/app-1.0.0.tgz: the server answered 401")
	require.ErrorContains(t, err, "hold no login for this address: add one")
	require.NoError(t, getApp(t, index, login(index), login(archives.URL)))
}

func TestArchivesOnTheRepositorysServer(t *testing.T) {
	charts := privateServer(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/team/index.yaml" {
			_, _ = io.WriteString(w, "entries: {app: [{version: 1.0.0, urls: [/archives/app-1.0.0.tgz]}]}")
			return
		}
		charts.ServeHTTP(w, r)
	}))
	defer server.Close()
	login := func(path, password string) chart.RegistrySettings {
		return chart.RegistrySettings{URL: server.URL + path, Username: acctest.ChartUser, Password: password}
	}
	repository := server.URL + "/team"
	require.NoError(t, getApp(t, repository, login("/team", "hunter2")))
	require.NoError(t, getApp(t, repository, login("/team", "hunter2"), login("", "wrong")))
	require.NoError(t, getApp(t, repository, login("/team", "wrong"), login("/archives", "hunter2")))
}

func TestArchivesLabelledAsGzipAreUnpackedOnce(t *testing.T) {
	app := acctest.NewChart("1.0.0")
	signer := acctest.NewSigner(t)
	charts := acctest.NewChartServer(t, false)
	charts.PublishSigned(app, signer.Sign(app))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response := httptest.NewRecorder()
		charts.ServeHTTP(response, r)
		if strings.HasPrefix(response.Body.String(), "\x1f\x8b") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		charts.ServeHTTP(w, r)
	}))
	defer server.Close()
	for _, ref := range []chart.Reference{
		{Chart: "app", Repository: server.URL},
		{Chart: server.URL + "/archives/" + app.FileName()},
		{Chart: "oci://" + server.Listener.Addr().String() + "/charts/app"},
	} {
		require.NoError(t, verify(t, ref, signer.Keyring()))
	}
}
