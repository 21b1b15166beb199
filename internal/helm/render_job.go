package helm

import (
	"cmp"
	"fmt"
	"net/http"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

// renderJob renders a chart in a child process with a memory limit. A template can allocate any amount of
// memory without producing output, and the SDK has no way to limit that.
var renderJob = worker.NewJob("helm", renderInChild)

func init() { renderJob.ServeIfChild() }

type renderInput struct {
	Files  []*loader.BufferedFile
	Values map[string]any
	// Defaults replace the chart's values.yaml, unless they are nil.
	Defaults map[string]any
	// CRDsOnly asks for the files in crds/ instead of a release. The fields below are then not used.
	CRDsOnly bool

	Release                                Release
	Description                            string
	DisableHooks, IsUpgrade, SubchartNotes bool
	Revision                               int
	Capabilities                           *chartutil.Capabilities
	// Server is the API server's URL for lookups. It is empty without a cluster.
	Server string
}

type renderOutput struct {
	CRDs    []helmchart.CRD
	Release *release.Release
}

func renderInChild(in renderInput, transport http.RoundTripper) (out renderOutput, err error) {
	opened, err := loader.LoadFiles(in.Files)
	if err != nil {
		return out, err
	}
	if in.Defaults != nil {
		opened.Values = in.Defaults
	}
	if in.CRDsOnly {
		out.CRDs, err = in.enabledCRDs(opened)
	} else {
		out.Release, err = in.dryRun(opened, transport)
	}
	return out, err
}

func (in renderInput) enabledCRDs(opened *helmchart.Chart) ([]helmchart.CRD, error) {
	if err := chartutil.ProcessDependenciesWithMerge(opened, in.Values); err != nil {
		return nil, err
	}
	crds := opened.CRDObjects()
	var texts []string
	for _, crd := range crds {
		texts = append(texts, string(crd.File.Data))
	}
	if rendered.AreSmall(texts...) {
		return crds, nil
	}
	var budget manifest.Budget
	for _, crd := range crds {
		if err := budget.Check(crd.Filename, crd.File.Data); err != nil {
			return nil, err
		}
	}
	return crds, nil
}

func (in renderInput) dryRun(opened *helmchart.Chart, transport http.RoundTripper) (*release.Release, error) {
	if opened.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which cannot be installed. "+
			"Install a chart that depends on it", opened.Name())
	}
	config := &action.Configuration{Capabilities: in.Capabilities, KubeClient: &kubeClient{}}
	config.Log = func(string, ...any) {}
	if in.Server == "" {
		opened.Metadata.KubeVersion = "" // An assumed version must not fail the chart's constraint.
	} else {
		config.RESTClientGetter = lookupGetter{&rest.Config{Host: in.Server, Transport: transport, QPS: -1}}
	}
	spec := Spec{
		Release:       in.Release,
		Description:   in.Description,
		DisableHooks:  in.DisableHooks,
		SubchartNotes: in.SubchartNotes,
	}
	revision, err := in.run(spec, config, opened)
	// After a YAML error the manifest holds the raw output. If that is over a limit, the limit is the real cause.
	if revision != nil && (err != nil || !isSmall(revision)) {
		err = cmp.Or(checkLimits(revision), err)
	}
	return revision, err
}

// run uses an upgrade for a later revision, because an install always renders the first.
func (in renderInput) run(spec Spec, config *action.Configuration, opened *helmchart.Chart) (*release.Release, error) {
	if in.Revision <= 1 {
		install := spec.newInstall(config)
		install.DryRunOption = "server"
		install.IsUpgrade = in.IsUpgrade
		return install.Run(opened, in.Values)
	}
	config.Releases = storage.Init(driver.NewMemory())
	err := config.Releases.Create(&release.Release{
		Name:      spec.Name,
		Namespace: spec.Namespace,
		Version:   in.Revision - 1,
		Info:      &release.Info{Status: release.StatusDeployed},
	})
	if err != nil {
		return nil, err
	}
	upgrade := spec.newUpgrade(config)
	upgrade.DryRunOption = "server"
	return upgrade.Run(spec.Name, opened, in.Values)
}

func isSmall(revision *release.Release) bool {
	texts := []string{revision.Manifest, revision.Info.Notes}
	for _, hook := range revision.Hooks {
		texts = append(texts, hook.Manifest)
	}
	return rendered.AreSmall(texts...)
}

// checkLimits stops oversized output from reaching the parent process, which has no memory limit.
func checkLimits(revision *release.Release) error {
	var budget manifest.Budget
	if err := rendered.CheckDocuments(&budget, "its output", revision.Manifest); err != nil {
		return err
	}
	size := len(revision.Manifest) + len(revision.Info.Notes)
	for _, hook := range revision.Hooks {
		size += len(hook.Manifest)
		if err := budget.Check(hook.Path, []byte(hook.Manifest)); err != nil {
			return err
		}
	}
	if size > object.MaxBytes {
		return fmt.Errorf("with its hooks and notes, its output is %w", object.ErrTooLarge)
	}
	return nil
}
