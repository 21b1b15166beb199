// Package connection turns one cluster's settings into a client configuration. It uses the one
// source that the settings name and never falls back on another, which might be another cluster.
package connection

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
)

// Settings says how to reach a cluster. Errors name the provider's arguments.
type Settings struct {
	// ConfigPaths are kubeconfig files. Several are merged, as in KUBECONFIG.
	ConfigPaths   []string
	ConfigContent string
	ConfigContext *string
	// FromEnvironment says that a variable has named the files, and not the configuration.
	FromEnvironment bool
	InCluster       bool
	// FromHost names a control plane, and Tunnel leads through it.
	FromHost string
	Tunnel   *rest.Config
	Endpoint
}

// ErrEmpty is wrapped by the errors about a missing value, as opposed to a contradiction.
// It is usual for a cluster that is switched off with count, and harmless until that is used.
var ErrEmpty = errors.New("is empty")

// FromEnvironment reads KUBE_CONFIG_PATH or else KUBECONFIG; ok is false if neither is set.
func FromEnvironment() (settings Settings, ok bool) {
	if path := os.Getenv("KUBE_CONFIG_PATH"); path != "" {
		return Settings{ConfigPaths: []string{path}, FromEnvironment: true}, true
	}
	paths := filepath.SplitList(os.Getenv("KUBECONFIG"))
	return Settings{ConfigPaths: paths, FromEnvironment: true}, len(paths) > 0
}

// Check finds settings that are empty or contradict each other, without reading anything.
func (s Settings) Check() error {
	kubeconfig := len(s.ConfigPaths) > 0 || s.ConfigContent != ""
	sources := named(
		setting{"config_path", len(s.ConfigPaths) > 0}, setting{"config_content", s.ConfigContent != ""},
		setting{"host", s.Host != ""}, setting{"from_host", s.FromHost != ""}, setting{"in_cluster", s.InCluster},
	)
	switch {
	case len(sources) == 0:
		return fmt.Errorf("its source %w: give one of config_path, config_content, host, from_host and in_cluster", ErrEmpty)
	case len(sources) > 1:
		return fmt.Errorf("%s are set, but a cluster has exactly one source", strings.Join(sources, " and "))
	case s.ConfigContext != nil && !kubeconfig:
		return fmt.Errorf("config_context goes with config_path or config_content, not with %s", sources[0])
	case s.ConfigContext != nil && *s.ConfigContext == "":
		return fmt.Errorf("config_context %w: name a context, or leave it out for the current one", ErrEmpty)
	}
	return s.check(sources[0])
}

// Config reads whatever files the settings name. It opens no connection, so the identity has no UID yet.
func (s Settings) Config() (config *rest.Config, _ Identity, err error) {
	if err := s.Check(); err != nil {
		return nil, Identity{}, err
	}
	var context string
	switch {
	case s.FromHost != "":
		config = s.Tunnel
	case s.InCluster:
		config, err = rest.InClusterConfig()
	case s.Host != "":
		config, err = s.config()
	default:
		config, context, err = s.fromKubeconfig()
	}
	if err != nil {
		return nil, Identity{}, err
	}
	return config, s.identity(config, context), nil
}

type setting struct {
	name string
	set  bool
}

func named(settings ...setting) (names []string) {
	for _, s := range settings {
		if s.set {
			names = append(names, s.name)
		}
	}
	return names
}
