package connection

import (
	"fmt"
	"os"
	"path/filepath"
)

// FromEnvironment returns settings from the first of KUBE_CONFIG_PATH, KUBE_CONFIG_PATHS and KUBECONFIG that is set.
// It returns false if none is. KUBE_CTX chooses the context for the first two, which other providers read too.
func FromEnvironment() (settings Settings, ok bool) {
	paths := fromPathList("KUBE_CONFIG_PATHS").withContextVariable()
	kubeconfig := fromPathList("KUBECONFIG")
	if file := os.Getenv("KUBE_CONFIG_PATH"); file != "" {
		current := Settings{ConfigPaths: []string{file}, variables: "KUBE_CONFIG_PATH"}
		settings = current.withContextVariable()
		settings.alternatives = []Settings{paths}
		if settings.ConfigContext != nil {
			// Existing resources may be on the current context, from a provider version that ignored KUBE_CTX.
			settings.alternatives = append(settings.alternatives, current)
		}
		return settings, true
	}
	if len(paths.ConfigPaths) > 0 {
		paths.alternatives = []Settings{kubeconfig}
		return paths, true
	}
	return kubeconfig, len(kubeconfig.ConfigPaths) > 0
}

func fromPathList(variable string) Settings {
	return Settings{ConfigPaths: filepath.SplitList(os.Getenv(variable)), variables: variable}
}

func (s Settings) withContextVariable() Settings {
	if context := os.Getenv("KUBE_CTX"); context != "" {
		s.ConfigContext = &context
		s.variables += " with KUBE_CTX"
	}
	return s
}

// contextSetting returns the name of the setting that chooses the context.
func (s Settings) contextSetting() string {
	if s.variables != "" && s.ConfigContext != nil {
		return "KUBE_CTX"
	}
	return "config_context"
}

// checkAlternatives fails if the environment selects different servers. hashicorp/helm prefers KUBE_CONFIG_PATHS, and
// kubectl reads only KUBECONFIG, so any choice could send a new resource to the wrong cluster.
func (s Settings) checkAlternatives(server, context string) error {
	for _, alternative := range s.alternatives {
		other, otherContext, err := alternative.fromKubeconfig()
		if err == nil && other.Host != server { // A variable that is unset or cannot be used selects no cluster.
			return fmt.Errorf("%s selects the context %q, but %s selects the context %q, which has another server: "+
				"unset one of the variables, or set kubernetes in the provider block",
				s.variables, context, alternative.variables, otherContext)
		}
	}
	return nil
}
