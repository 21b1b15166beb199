package connection

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mitchellh/go-homedir"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Registers the oidc auth-provider.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// fromKubeconfig returns the client configuration and the name of the context that it uses.
func (s Settings) fromKubeconfig() (*rest.Config, string, error) {
	name := "config_content"
	if len(s.ConfigPaths) > 0 {
		name = "kubeconfig " + strings.Join(s.ConfigPaths, ", ")
	}
	kubeconfig, files, err := s.loadKubeconfig()
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	context := kubeconfig.CurrentContext
	if s.ConfigContext != nil {
		context = *s.ConfigContext
	}
	if context == "" {
		return nil, "", fmt.Errorf("%s has no current context: set config_context", name)
	}
	if kubeconfig.Contexts[context] == nil {
		return nil, "", fmt.Errorf("%s has no context %q: set %s to one of its contexts",
			name, context, s.contextSetting())
	}
	loader := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, context, &clientcmd.ConfigOverrides{}, files)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = fmt.Errorf("context %q has no cluster with a server: correct it, or set config_context", context)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	if files == nil {
		config.AuthConfigPersister = noopPersister{}
	}
	return config, context, s.checkAlternatives(config.Host, context)
}

// loadKubeconfig returns the kubeconfig and its files, if any. Renewed OIDC tokens are saved to those files.
func (s Settings) loadKubeconfig() (*api.Config, clientcmd.ConfigAccess, error) {
	if s.ConfigContent != "" {
		kubeconfig, err := clientcmd.Load([]byte(s.ConfigContent))
		if err != nil { // The parser's error may quote a credential.
			return nil, nil, errors.New("this is not the text of a kubeconfig: for a path, use config_path")
		}
		return kubeconfig, nil, nil
	}
	var rules clientcmd.ClientConfigLoadingRules
	for _, path := range s.ConfigPaths {
		expanded, err := homedir.Expand(path)
		if err != nil {
			return nil, nil, err
		}
		rules.Precedence = append(rules.Precedence, expanded)
	}
	if len(rules.Precedence) == 1 {
		rules.ExplicitPath = rules.Precedence[0] // Makes a missing file an error.
	}
	kubeconfig, err := rules.Load()
	return kubeconfig, &rules, err
}

// noopPersister keeps renewed OIDC tokens in memory, for a kubeconfig that has no file.
type noopPersister struct{}

func (noopPersister) Persist(map[string]string) error { return nil }
