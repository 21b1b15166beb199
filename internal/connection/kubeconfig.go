package connection

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mitchellh/go-homedir"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for kubeconfigs with an oidc auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// fromKubeconfig also returns the name of the context.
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
		return nil, "", fmt.Errorf("%s has no context %q", name, context)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, context, &clientcmd.ConfigOverrides{}, files).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = fmt.Errorf("context %q has no cluster with a server", context)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	if files == nil {
		config.AuthConfigPersister = keepInMemory{}
	}
	return config, context, nil
}

// loadKubeconfig also returns the files, if any, to which renewed OIDC tokens are written back.
func (s Settings) loadKubeconfig() (*api.Config, clientcmd.ConfigAccess, error) {
	if s.ConfigContent != "" {
		kubeconfig, err := clientcmd.Load([]byte(s.ConfigContent))
		if err != nil { // The parser's error may quote a credential.
			return nil, nil, errors.New("this is not the text of a kubeconfig")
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

type keepInMemory struct{}

func (keepInMemory) Persist(map[string]string) error { return nil }
