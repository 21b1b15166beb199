package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// surroundings are what templates can learn of a cluster.
type surroundings struct {
	capabilities *chartutil.Capabilities
	// lookup is nil without a cluster, and then finds nothing.
	lookup action.RESTClientGetter
}

// imagined are the surroundings of a plan that has no cluster.
func imagined(minor string) surroundings {
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: "v1." + minor + ".0", Major: "1", Minor: minor}
	return surroundings{capabilities: capabilities}
}

func surroundingsOf(ctx context.Context, cluster *engine.Engine) (surroundings, error) {
	config := cluster.Client().Config()
	config.Timeout = kube.AttemptTimeout
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return surroundings{}, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	err = cluster.Client().Persist(ctx, func(ctx context.Context) error {
		version, err := client.ServerVersionWithContext(ctx)
		if err != nil {
			return err
		}
		capabilities.KubeVersion = chartutil.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor}
		capabilities.APIVersions, err = action.GetVersionSet(discoveryWithin{client, ctx})
		return err
	})
	return surroundings{capabilities, lookupConfig{config}}, err
}

// discoveryWithin lets an interrupt stop the one request that the SDK makes without a context.
type discoveryWithin struct {
	*discovery.DiscoveryClient
	ctx context.Context
}

func (d discoveryWithin) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	return d.ServerGroupsAndResourcesWithContext(d.ctx)
}

// lookupConfig gives the SDK a connection for the lookup function alone.
type lookupConfig struct{ config *rest.Config }

func (c lookupConfig) ToRESTConfig() (*rest.Config, error) { return c.config, nil }

func (lookupConfig) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return nil, errors.ErrUnsupported
}

func (lookupConfig) ToRESTMapper() (meta.RESTMapper, error) { return nil, errors.ErrUnsupported }

// configure returns the SDK's configuration, in which the CRDs count as served already.
func (s surroundings) configure(crds []helmchart.CRD) *action.Configuration {
	capabilities := s.capabilities.Copy()
	capabilities.APIVersions = slices.Clone(capabilities.APIVersions)
	for _, crd := range crds {
		documents, _ := decode(crd.Filename, string(crd.File.Data)) // The engine's plan reports a bad file.
		for _, document := range documents {
			definition, _ := object.DefinitionIn(document.Object)
			for _, version := range definition.Served {
				apiVersion := definition.Kind.Group + "/" + version
				capabilities.APIVersions = append(capabilities.APIVersions, apiVersion, apiVersion+"/"+definition.Kind.Kind)
			}
		}
	}
	return &action.Configuration{Capabilities: capabilities, RESTClientGetter: s.lookup, Log: func(string, ...any) {}}
}

// crds returns the files in crds/ of the chart and its enabled subcharts, the chart's own first.
func (s Spec) crds() ([]helmchart.CRD, error) {
	if s.CRDs == SkipCRDs {
		return nil, nil
	}
	opened, err := s.Chart.Open()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(opened, chartutil.Values(s.Values)); err != nil {
		return nil, s.hideValues(err)
	}
	depth := func(crd helmchart.CRD) int { return strings.Count(crd.Filename, "/charts/") }
	return slices.SortedFunc(slices.Values(opened.CRDObjects()), func(a, b helmchart.CRD) int {
		return cmp.Or(depth(a)-depth(b), strings.Compare(a.Filename, b.Filename))
	}), nil
}

// render returns the revision that an install or an upgrade would make. It writes nothing.
func (s Spec) render(in surroundings, crds []helmchart.CRD, isUpgrade bool) (*release.Release, error) {
	opened, err := s.Chart.Open()
	if err != nil {
		return nil, err
	}
	if opened.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which cannot be installed", s.Chart.Name)
	}
	if in.lookup == nil {
		opened.Metadata.KubeVersion = "" // Only a real cluster's version is worth refusing.
	}
	config := in.configure(crds)
	config.KubeClient = &kubeClient{}
	install := s.installer(config)
	install.DryRunOption, install.IsUpgrade = "server", isUpgrade
	rendered, err := install.Run(opened, s.Values)
	if err != nil {
		return nil, s.hideValues(err)
	}
	for _, hook := range rendered.Hooks {
		if _, err := decodeHook(hook.Path, hook.Manifest, "any"); err != nil {
			return nil, err
		}
	}
	return rendered, nil
}

func (s Spec) installer(config *action.Configuration) *action.Install {
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.Description = s.Name, s.Namespace, s.Description
	install.SkipCRDs, install.DisableHooks, install.Replace = true, s.DisableHooks, true
	return install
}
