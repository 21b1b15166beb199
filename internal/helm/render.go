package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/lookups"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/memo"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

// caches hold what has been worked out from a chart. The zero value remembers nothing.
type caches struct {
	decoder     *rendered.Decoder
	usages      *memo.Table[renderInput, simulate.Usage]
	crdVersions *memo.Table[[]helmchart.CRD, []string]
	renders     *memo.Table[renderInput, answeredRender]
	simulations *simulate.Cache
}

// answeredRender is valid for as long as the cluster gives the same answers to the chart's lookups.
type answeredRender struct {
	renderOutput
	answers []lookups.Answer
}

func newCaches() caches {
	return caches{
		decoder:     rendered.NewDecoder(),
		usages:      &memo.Table[renderInput, simulate.Usage]{},
		crdVersions: &memo.Table[[]helmchart.CRD, []string]{},
		renders:     &memo.Table[renderInput, answeredRender]{},
		simulations: &simulate.Cache{},
	}
}

// plannedCaches holds the caches of the latest plans by their cacheKey, because Terraform plans a resource again just
// before it applies it. It works on ten resources at once by default.
var plannedCaches = lru.New(10)

type cacheKey struct {
	cluster *engine.Engine
	release Release
}

// takeCaches returns the caches of the release's last plan. It does so only once, so that no two applies get the same
// random values.
func takeCaches(key cacheKey) caches {
	planned, found := plannedCaches.Get(key)
	if !found {
		return newCaches()
	}
	plannedCaches.Remove(key)
	return planned.(caches)
}

// crdFiles returns the files in the crds/ folders of the chart and its enabled subcharts, the chart's own first.
func (s Spec) crdFiles() ([]helmchart.CRD, error) {
	if s.CRDs == SkipCRDs || !s.Chart.MayHaveCRDs() {
		return nil, nil
	}
	out, err := s.runRenderJob(renderInput{CRDsOnly: true}, nil)
	if err != nil {
		return nil, err
	}
	depth := func(crd helmchart.CRD) int { return strings.Count(crd.Filename, "/charts/") }
	return slices.SortedFunc(slices.Values(out.CRDs), func(a, b helmchart.CRD) int {
		return cmp.Or(depth(a)-depth(b), strings.Compare(a.Filename, b.Filename))
	}), nil
}

// render returns the revision that an install or an upgrade would create. It writes nothing. As in a stored
// revision, the returned chart has no subcharts.
func (s Spec) render(ctx context.Context, c capabilities, crds []helmchart.CRD, at position) (
	*release.Release, error,
) {
	in := renderInput{
		Release:       s.Release,
		Description:   s.Description,
		DisableHooks:  s.DisableHooks,
		IsUpgrade:     at.isUpgrade,
		Revision:      at.number,
		SubchartNotes: s.SubchartNotes,
		Capabilities:  c.forTemplates(s.servedBy(crds)),
	}
	out, err := s.runRenderJob(in, c.lookup)
	if err != nil {
		return nil, s.explainHelmVersion(in, c.lookup, err)
	}
	revision, err := s.postRender(ctx, *out.Release)
	if err != nil {
		return nil, err
	}
	for _, hook := range revision.Hooks {
		if _, err := decodeHook(hook.Path, hook.Manifest, "any"); err != nil {
			return nil, err
		}
	}
	return revision, nil
}

// postRender returns a revision with its own copies of the hooks, since the render may be in a cache.
func (s Spec) postRender(ctx context.Context, revision release.Release) (*release.Release, error) {
	revision.Hooks = slices.Clone(revision.Hooks)
	for i, hook := range revision.Hooks {
		revision.Hooks[i] = new(*hook)
	}
	err := s.PostRender.New(ctx, s.Namespace, s.hiddenValues).Revision(&revision)
	return &revision, err
}

// Offline describes the cluster that Template renders for.
type Offline struct {
	// KubeVersion may be nil. The chart then sees an assumed version, which need not meet its constraint.
	KubeVersion *chartutil.KubeVersion
	// APIVersions are added to Helm's built-in ones.
	APIVersions []string
	IsUpgrade   bool
}

// Template renders a chart without a cluster, like `helm template`. It also returns the files in the crds/ folders.
func Template(ctx context.Context, spec Spec, offline Offline) (_ *release.Release, _ []helmchart.CRD, err error) {
	defer func() { err = spec.redactSecrets(err) }()
	spec.caches = newCaches()
	c := assumedCapabilities()
	c.apiVersions = slices.Concat(c.apiVersions, offline.APIVersions)
	if offline.KubeVersion != nil {
		c.kubeVersion = *offline.KubeVersion
		if err := spec.checkKubeVersion(c.kubeVersion); err != nil {
			return nil, nil, err
		}
	}
	crds, err := spec.crdFiles()
	if err != nil {
		return nil, nil, err
	}
	revision, err := spec.render(ctx, c, crds, position{1, offline.IsUpgrade})
	return revision, crds, err
}

func (s Spec) checkKubeVersion(version chartutil.KubeVersion) error {
	opened, err := s.Chart.Open()
	if err != nil {
		return err
	}
	constraint := opened.Metadata.KubeVersion
	if constraint != "" && !chartutil.IsCompatibleRange(constraint, version.String()) {
		err := fmt.Errorf("the chart %s needs Kubernetes %s, not %s", s.Chart.Name, constraint, version.Version)
		return &engine.ArgumentError{Argument: "kube_version", Err: err}
	}
	return nil
}

// runRenderJob adds the chart and its values to the input, and runs the job. Lookups find nothing if the
// config is nil.
func (s Spec) runRenderJob(in renderInput, config *rest.Config) (renderOutput, error) {
	client, err := lookups.NewClient(config)
	if err != nil {
		return renderOutput{}, err
	}
	in.Files = s.Chart.Files()
	in.Values = s.Values
	in.Defaults = s.reusedDefaults
	in.Server = client.Server
	ctx, cancel := context.WithTimeoutCause(context.Background(), simulate.Timeout, simulate.ErrTooSlow)
	defer cancel()
	if earlier, found := s.renders.Get(in); found && client.Confirms(ctx, earlier.answers) {
		return earlier.renderOutput, nil
	}
	out, err := renderJob.Call(ctx, in, client.HTTP)
	switch {
	case err == nil:
		s.renders.Put(in, answeredRender{out, client.Answers})
		return out, nil
	case errors.Is(err, object.ErrLimit):
		return out, fmt.Errorf("the chart %s cannot be rendered: %w. Check the values that set a count or a size",
			s.Chart.Name, err)
	case !worker.IsJobError(err):
		return out, fmt.Errorf("the chart %s cannot be rendered: %w", s.Chart.Name, err)
	default:
		return out, newChartError(err, s.redactValues(withText(err, client.RedactSecrets(err.Error()))))
	}
}

// chartError is the SDK's error about a chart or its values. Its text has been redacted.
type chartError struct {
	error
	// inLookup is true if the lookup function failed.
	inLookup bool
	// beforeRender is true if no template ran, because of a syntax error or values that fail the chart's schema.
	beforeRender bool
	// inUnservedLookup is true if the lookup function was given a kind that the cluster lacks.
	inUnservedLookup bool
	// missesSomething is the result of the function of that name.
	missesSomething bool
}

// missingValue matches the error of fail and required, and those of reading a field of nil or of passing nil on.
var missingValue = regexp.MustCompile(`^execution error at |nil pointer|untyped nil|nil data|invalid value; expected|` +
	`got interface \{\}$`)

// missesSomething reports whether a template's error is of the kind that a missing API or object causes.
func missesSomething(text string) bool { return missingValue.MatchString(text) }

// newChartError classifies an error by its text, because the SDK has no error types. It needs the original
// text, because redaction may remove any word.
func newChartError(original, redacted error) *chartError {
	text := original.Error()
	failsSchema := strings.Contains(text, "values don't meet the specifications")
	return &chartError{
		error:        redacted,
		inLookup:     strings.Contains(text, "error calling lookup"),
		beforeRender: failsSchema || strings.HasPrefix(text, "parse error"),
		inUnservedLookup: strings.Contains(text, "error calling lookup") &&
			strings.Contains(text, "could not find the requested resource"),
		missesSomething: missesSomething(text),
	}
}
