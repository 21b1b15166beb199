package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	_ "github.com/kubewright/terraform-provider-kubewright/internal/helm/templatefuncs" // Adds Helm 4's functions.
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// capabilities is what templates can learn about a cluster.
type capabilities struct {
	kubeVersion chartutil.KubeVersion
	apiVersions chartutil.VersionSet
	// lookup is the connection for the lookup function. If it is nil, every lookup finds nothing.
	lookup *rest.Config
}

// assumedCapabilities returns the capabilities for a render without a cluster.
func assumedCapabilities() capabilities {
	assumed := simulate.Assumed(simulate.AssumedMinor)
	return capabilities{kubeVersion: assumed.KubeVersion, apiVersions: assumed.APIVersions}
}

func (c capabilities) recordable() *simulate.Capabilities {
	return &simulate.Capabilities{KubeVersion: c.kubeVersion, APIVersions: slices.Sorted(slices.Values(c.apiVersions))}
}

// recordableCapabilities returns nil if discovery fails.
func recordableCapabilities(ctx context.Context, cluster *engine.Engine) *simulate.Capabilities {
	c, err := discoverCapabilities(ctx, cluster)
	if err != nil {
		return nil
	}
	return c.recordable()
}

func discoverCapabilities(ctx context.Context, cluster *engine.Engine) (capabilities, error) {
	c := capabilities{lookup: cluster.Client().Config()}
	c.lookup.Timeout = kube.AttemptTimeout
	client, err := discovery.NewDiscoveryClientForConfig(c.lookup)
	if err != nil {
		return c, err
	}
	err = cluster.Client().RetryRequest(ctx, func(ctx context.Context) error {
		version, err := client.ServerVersionWithContext(ctx)
		if err != nil {
			return err
		}
		c.kubeVersion = chartutil.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor}
		c.apiVersions, err = action.GetVersionSet(contextDiscovery{client, ctx})
		return err
	})
	slices.Sort(c.apiVersions) // The SDK's order is random, which would make equal renders look different.
	return c, err
}

// contextDiscovery adds a context to the SDK's discovery request, so that Ctrl-C can stop it.
type contextDiscovery struct {
	*discovery.DiscoveryClient
	ctx context.Context
}

func (d contextDiscovery) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	return d.ServerGroupsAndResourcesWithContext(d.ctx)
}

// forTemplates returns the value of .Capabilities. Templates see the kinds of the chart's CRDs as already served.
func (c capabilities) forTemplates(crdVersions []string) *chartutil.Capabilities {
	seen := chartutil.DefaultCapabilities.Copy()
	seen.KubeVersion = c.kubeVersion
	seen.APIVersions = slices.Concat(c.apiVersions, crdVersions)
	return seen
}

// newestHelm4 meets any constraint that asks for some version of Helm 4.
const newestHelm4 = "v4.999.0"

// explainHelmVersion takes the error of a failed render, and says so if the chart demands Helm 4. Chart.yaml has no
// field for that: a template tests .Capabilities.HelmVersion. So the chart is rendered again, with only that changed.
func (s Spec) explainHelmVersion(in renderInput, lookup *rest.Config, err error) error {
	failure, ok := errors.AsType[*chartError](err)
	if !ok || failure.beforeRender || failure.inLookup {
		return err
	}
	actual := in.Capabilities.HelmVersion.Version
	in.Capabilities = in.Capabilities.Copy()
	in.Capabilities.HelmVersion.Version = newestHelm4
	if _, stillFails := s.runRenderJob(in, lookup); stillFails != nil {
		return err
	}
	return fmt.Errorf("the chart %s %s %w, and the provider renders charts with Helm %s. "+
		"Use a version of the chart that supports Helm 3. The chart says: %w",
		s.Chart.Name, s.Chart.Version, errNeedsHelm4, actual, failure.error)
}

// errNeedsHelm4 marks a failure that no other cluster can mend.
var errNeedsHelm4 = errors.New("requires Helm 4")

// servedBy returns the entries that CRDs add to .Capabilities.APIVersions.
func (s Spec) servedBy(crds []helmchart.CRD) []string {
	versions, _ := s.crdVersions.Do(crds, func() ([]string, error) {
		return parallel.FlatMap(crds, func(file helmchart.CRD) ([]string, error) { return s.servedByFile(file), nil })
	})
	return versions
}

func (s Spec) servedByFile(file helmchart.CRD) (versions []string) {
	// The engine's plan reports an invalid file.
	documents, _ := s.decoder.Decode(file.Filename, string(file.File.Data))
	for _, document := range documents {
		crd, _ := object.ParseCRD(document.Object)
		for _, version := range crd.Served {
			apiVersion := crd.Kind.Group + "/" + version
			versions = append(versions, apiVersion, apiVersion+"/"+crd.Kind.Kind)
		}
	}
	return versions
}

// lookupGetter implements only as much of action.RESTClientGetter as the lookup function needs.
type lookupGetter struct{ config *rest.Config }

func (g lookupGetter) ToRESTConfig() (*rest.Config, error) { return g.config, nil }

func (lookupGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return nil, errors.ErrUnsupported
}

func (lookupGetter) ToRESTMapper() (meta.RESTMapper, error) { return nil, errors.ErrUnsupported }
