package connection

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Endpoint holds an API server's address, with the TLS settings and credentials to connect to it.
type Endpoint struct {
	Host                 string
	ClusterCACertificate string
	ClientCertificate    string
	ClientKey            string
	Token                string
	Exec                 *Exec
	GCPServiceAccount    string
	Insecure             bool
	TLSServerName        string
	ProxyURL             string
}

// Exec configures a credential plugin, which runs again whenever its credential expires.
type Exec struct {
	APIVersion string
	Command    string
	Args       []string
	Env        map[string]string
}

// validate checks the endpoint's settings. The source is the name of the setting that selects the cluster.
func (e Endpoint) validate(source string) error {
	authMethods := namesOfSet(
		setting{"token", e.Token != ""},
		setting{"exec", e.Exec != nil},
		setting{"gcp_service_account", e.GCPServiceAccount != ""},
	)
	hostSettings := slices.Concat(authMethods, namesOfSet(
		setting{"cluster_ca_certificate", e.ClusterCACertificate != ""},
		setting{"client_certificate", e.ClientCertificate != ""},
		setting{"client_key", e.ClientKey != ""},
		setting{"insecure", e.Insecure},
		setting{"tls_server_name", e.TLSServerName != ""},
		setting{"proxy_url", e.ProxyURL != ""},
	))
	switch {
	case e.Host == "" && len(hostSettings) > 0:
		return fmt.Errorf("%s can be used only with host, not with %s: remove it", hostSettings[0], source)
	case len(authMethods) > 1:
		return fmt.Errorf("%s are set, but a cluster has one authentication method: keep only one of them",
			strings.Join(authMethods, " and "))
	case (e.ClientCertificate == "") != (e.ClientKey == ""):
		return errors.New("client_certificate and client_key must be set together")
	case e.Insecure && e.ClusterCACertificate != "":
		return errors.New("insecure and cluster_ca_certificate cannot both be set: " +
			"remove insecure to verify the server's certificate with that CA")
	}
	return errors.Join(
		checkPEM("cluster_ca_certificate", e.ClusterCACertificate),
		checkPEM("client_certificate", e.ClientCertificate),
		checkPEM("client_key", e.ClientKey),
	)
}

func checkPEM(name, value string) error {
	block, _ := pem.Decode([]byte(value))
	if value != "" && block == nil {
		return fmt.Errorf("%s is not PEM text: use file() for a path, or base64decode() for encoded data", name)
	}
	return nil
}

func (e Endpoint) restConfig() (*rest.Config, error) {
	config := &rest.Config{
		Host:        strings.TrimSpace(e.Host),
		BearerToken: strings.TrimSpace(e.Token), // Terraform's file() keeps the trailing newline.
		TLSClientConfig: rest.TLSClientConfig{
			Insecure:   e.Insecure,
			ServerName: e.TLSServerName,
			CAData:     []byte(e.ClusterCACertificate),
			CertData:   []byte(e.ClientCertificate),
			KeyData:    []byte(e.ClientKey),
		},
	}
	if !strings.Contains(config.Host, "://") {
		config.Host = "https://" + config.Host // Otherwise client-go would send the token over plain HTTP.
	}
	if e.ProxyURL != "" {
		proxy, err := url.Parse(e.ProxyURL)
		if err != nil || proxy.Host == "" {
			return nil, errors.New("proxy_url is not a URL such as socks5://localhost:1080")
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	if e.Exec != nil {
		config.ExecProvider = e.Exec.config()
	}
	if e.GCPServiceAccount != "" {
		wrapper, err := gcpAuth(e.GCPServiceAccount)
		if err != nil {
			return nil, err
		}
		config.Wrap(wrapper)
	}
	return config, nil
}

func (e Exec) config() *api.ExecConfig {
	config := &api.ExecConfig{
		APIVersion:      cmp.Or(e.APIVersion, "client.authentication.k8s.io/v1"),
		Command:         e.Command,
		Args:            e.Args,
		InteractiveMode: api.NeverExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		config.Env = append(config.Env, api.ExecEnvVar{Name: name, Value: e.Env[name]})
	}
	return config
}
