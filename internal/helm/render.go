package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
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
	out, err := s.runJob(renderInput{CRDsOnly: true}, nil)
	if err != nil {
		return nil, err
	}
	depth := func(crd helmchart.CRD) int { return strings.Count(crd.Filename, "/charts/") }
	return slices.SortedFunc(slices.Values(out.CRDs), func(a, b helmchart.CRD) int {
		return cmp.Or(depth(a)-depth(b), strings.Compare(a.Filename, b.Filename))
	}), nil
}

// render returns the revision that an install or an upgrade would make. It writes nothing. As in
// a stored revision, the chart in it lacks its subcharts.
func (s Spec) render(in surroundings, crds []helmchart.CRD, isUpgrade bool) (*release.Release, error) {
	out, err := s.runJob(renderInput{
		Release: s.Release, Description: s.Description, DisableHooks: s.DisableHooks, IsUpgrade: isUpgrade,
		Capabilities: in.configure(crds).Capabilities,
	}, in.lookup)
	if err != nil {
		return nil, err
	}
	for _, hook := range out.Release.Hooks {
		if _, err := decodeHook(hook.Path, hook.Manifest, "any"); err != nil {
			return nil, err
		}
	}
	return out.Release, nil
}

// renderTimeout ends a loop that takes no memory. It leaves room for many lookups over a slow link.
const renderTimeout = 5 * time.Minute

var errRenderTooSlow = fmt.Errorf("its time is %w of %.0f minutes", object.ErrLimit, renderTimeout.Minutes())

// runJob adds the chart and its values to the input. The cluster is nil if lookups are to find nothing.
func (s Spec) runJob(in renderInput, cluster action.RESTClientGetter) (renderOutput, error) {
	lookups, err := newLookups(cluster)
	if err != nil {
		return renderOutput{}, err
	}
	in.Files, in.Values, in.Server = s.Chart.Files(), s.Values, lookups.server
	ctx, cancel := context.WithTimeoutCause(context.Background(), renderTimeout, errRenderTooSlow)
	defer cancel()
	out, err := renderJob.Call(ctx, in, lookups.client)
	switch {
	case err == nil:
		return out, nil
	case errors.Is(err, object.ErrLimit):
		return out, fmt.Errorf("the chart %s cannot be rendered: %w. Check the values that set a count or a size",
			s.Chart.Name, err)
	case !worker.IsFromJob(err):
		return out, fmt.Errorf("the chart %s cannot be rendered: %w", s.Chart.Name, err)
	default:
		return out, s.hideValues(lookups.hideSecrets(err))
	}
}

func (s Spec) installer(config *action.Configuration) *action.Install {
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.Description = s.Name, s.Namespace, s.Description
	install.SkipCRDs, install.DisableHooks, install.Replace = true, s.DisableHooks, true
	return install
}
