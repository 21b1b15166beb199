// Package connection turns a cluster's settings into a client configuration. It uses only the configured
// source and never falls back to another source, which could point to a different cluster.
package connection

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
)

// Settings describe how to connect to a cluster. Errors refer to them by their names in the provider block.
type Settings struct {
	// ConfigPaths are kubeconfig files. Several are merged, as in KUBECONFIG.
	ConfigPaths   []string
	ConfigContent string
	ConfigContext *string
	// variables names the environment variables that ConfigPaths and ConfigContext came from, if any.
	variables string
	// alternatives are what other tools would select from the same environment.
	alternatives []Settings
	InCluster    bool
	// FromHost and FromHosts name control planes. Tunnel connects to the API server over SSH through one of them.
	FromHost  string
	FromHosts []string
	Tunnel    *rest.Config
	Endpoint
}

// ErrEmpty is wrapped by errors about a missing value, as opposed to conflicting values. Missing values
// are normal for a cluster that is disabled with count, and are harmless unless a resource uses that cluster.
var ErrEmpty = errors.New("is empty")

// Validate returns an error if settings are missing or conflict. It reads no files.
func (s Settings) Validate() error {
	usesKubeconfig := len(s.ConfigPaths) > 0 || s.ConfigContent != ""
	sources := namesOfSet(
		setting{"config_path", len(s.ConfigPaths) > 0},
		setting{"config_content", s.ConfigContent != ""},
		setting{"host", s.Host != ""},
		setting{"from_host", s.FromHost != ""},
		setting{"from_hosts", len(s.FromHosts) > 0},
		setting{"in_cluster", s.InCluster},
	)
	switch {
	case len(sources) == 0:
		return fmt.Errorf("its source %w: "+
			"set one of config_path, config_content, host, from_host, from_hosts or in_cluster", ErrEmpty)
	case len(sources) > 1:
		return fmt.Errorf("%s are set, but a cluster has exactly one source: keep only one of them",
			strings.Join(sources, " and "))
	case s.ConfigContext != nil && !usesKubeconfig:
		return fmt.Errorf("config_context can be used only with config_path or config_content, not with %s: remove it",
			sources[0])
	case s.ConfigContext != nil && *s.ConfigContext == "":
		return fmt.Errorf("config_context %w: name a context, or omit it to use the current context", ErrEmpty)
	}
	return s.validate(sources[0])
}

// ControlPlanes returns the names in from_host or from_hosts, in order and without repeats.
func (s Settings) ControlPlanes() (names []string) {
	if s.FromHost != "" {
		return []string{s.FromHost}
	}
	for _, name := range s.FromHosts {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Config returns the client configuration and the cluster's identity. It reads the configured files but
// does not connect, so the identity has no UID yet.
func (s Settings) Config() (config *rest.Config, _ Identity, err error) {
	if err := s.Validate(); err != nil {
		return nil, Identity{}, err
	}
	var context string
	switch {
	case len(s.ControlPlanes()) > 0:
		config = s.Tunnel
	case s.InCluster:
		config, err = rest.InClusterConfig()
	case s.Host != "":
		config, err = s.restConfig()
	default:
		config, context, err = s.fromKubeconfig()
	}
	if err != nil {
		return nil, Identity{}, err
	}
	return config, s.identity(config, context), nil
}

type setting struct {
	name  string
	isSet bool
}

// namesOfSet returns the names of the settings that are set.
func namesOfSet(settings ...setting) (names []string) {
	for _, s := range settings {
		if s.isSet {
			names = append(names, s.name)
		}
	}
	return names
}
