package simulate

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm/templatefuncs"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// renderer is one render in the child process. It calls Helm's template engine directly, because an install action
// cannot be given a revision number or answers to lookups.
type renderer struct {
	Input
	Output
	chart *helmchart.Chart
	// draws counts the random values so far.
	draws int
}

// current is for apiVersions.Has, which has no other way to reach it. A child does one render at a time.
var current *renderer

func renderInChild(in Input, _ http.RoundTripper) (_ Output, err error) {
	r := &renderer{Input: in}
	current = r
	templatefuncs.Replace(r.standInFuncs())
	if r.chart, err = loader.LoadFiles(in.Files); err != nil {
		return Output{}, err
	}
	if err := r.render(); err != nil {
		r.Error = err.Error()
	}
	size := len(r.Manifest) + len(r.Error)
	for _, hook := range r.Hooks {
		size += len(hook.Manifest)
	}
	if size > object.MaxBytes {
		return Output{}, fmt.Errorf("its output is %w", object.ErrTooLarge)
	}
	return r.Output, nil
}

func (r *renderer) render() error {
	if err := chartutil.ProcessDependenciesWithMerge(r.chart, r.Values); err != nil {
		return err
	}
	if !r.WithNotes {
		dropTemplates(r.chart, isNotes)
	}
	if r.Lenient {
		return r.renderLeniently()
	}
	values, err := r.renderValues()
	if err != nil {
		return err
	}
	files, err := helmengine.RenderWithClientProvider(r.chart, values, r)
	if err != nil {
		return err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return isNotes(name) })
	r.Manifest, r.Hooks, err = separateHooks(files)
	return err
}

// separateHooks has Helm parse only the files that mention a hook, which is several times faster than parsing all. The
// manifest is therefore not in Helm's order, and may have invalid documents.
func separateHooks(files map[string]string) (manifest string, _ []*release.Hook, _ error) {
	withHooks := map[string]string{}
	withoutHooks := map[string]string{}
	for name, text := range files {
		if strings.Contains(text, release.HookAnnotation) {
			withHooks[name] = text
		} else {
			withoutHooks[name] = text
		}
	}
	hooks, others, err := releaseutil.SortManifests(withHooks, nil, releaseutil.InstallOrder)
	var text strings.Builder
	text.WriteString(joinFiles(withoutHooks))
	for _, other := range others {
		fmt.Fprintf(&text, documentFormat, other.Name, other.Content)
	}
	return text.String(), hooks, err
}

// documentFormat is how Helm writes a template's name and one of its documents.
const documentFormat = "---\n# Source: %s\n%s\n"

func isNotes(name string) bool { return strings.HasSuffix(name, "NOTES.txt") }

// failedTemplate finds the file that was being rendered in an error.
var failedTemplate = regexp.MustCompile(`^template: (\S+?):\d`)

func (r *renderer) renderLeniently() error {
	const maxSkipped = 8
	for skipped := 0; ; skipped++ {
		values, err := r.renderValues()
		if err != nil {
			return err
		}
		files, err := helmengine.Engine{LintMode: true}.Render(r.chart, values)
		if err == nil {
			r.Manifest = joinFiles(files)
			return nil
		}
		failed := failedTemplate.FindStringSubmatch(err.Error())
		if failed == nil || skipped == maxSkipped {
			return err
		}
		dropTemplates(r.chart, func(name string) bool { return name == failed[1] })
	}
}

// joinFiles finds the same separators as Helm, whose regular expression takes as long as the render.
func joinFiles(files map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for document := range strings.SplitSeq("\n"+strings.TrimSpace(files[name]), "\n---") {
			if document = strings.TrimSpace(document); document != "" {
				fmt.Fprintf(&text, documentFormat, name, document)
			}
		}
	}
	return text.String()
}

func dropTemplates(chart *helmchart.Chart, selected func(name string) bool) {
	chart.Templates = slices.DeleteFunc(chart.Templates, func(file *helmchart.File) bool {
		return selected(path.Join(chart.ChartFullPath(), file.Name))
	})
	for _, subchart := range chart.Dependencies() {
		dropTemplates(subchart, selected)
	}
}

// renderValues skips the chart's schema, which stand-ins need not meet. The real render checks it.
func (r *renderer) renderValues() (chartutil.Values, error) {
	options := chartutil.ReleaseOptions{
		Name:      r.Name,
		Namespace: r.Namespace,
		Revision:  r.Revision,
		IsInstall: !r.IsUpgrade,
		IsUpgrade: r.IsUpgrade,
	}
	values, err := chartutil.ToRenderValuesWithSchemaValidation(r.chart, r.Values, options, nil, true)
	if err != nil {
		return nil, err
	}
	known := r.Capabilities
	if known == nil {
		known = Assumed(pick(r.Variant, AssumedMinor, olderMinor))
	}
	values["Capabilities"] = &templateCapabilities{
		KubeVersion: known.KubeVersion,
		APIVersions: slices.Concat(known.APIVersions, r.CRDVersions),
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	return values, nil
}

// templateCapabilities is chartutil.Capabilities with a list of APIs that notices what it is asked.
type templateCapabilities struct {
	KubeVersion chartutil.KubeVersion
	APIVersions apiVersions
	HelmVersion any
}

type apiVersions []string

// Has is called by templates.
func (v apiVersions) Has(apiVersion string) bool {
	has := slices.Contains(v, apiVersion) || (current.Optimistic && current.Capabilities == nil)
	current.Lacked = current.Lacked || !has
	return has
}

// GetClientFor implements the engine's ClientProvider, through which the lookup function reads objects.
func (r *renderer) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return lookupClient{renderer: r, query: Query{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// lookupClient implements the methods that the lookup function calls.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	renderer *renderer
	query    Query
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.query.Namespace = namespace
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (
	*unstructured.Unstructured, error,
) {
	c.query.Name = name
	if found := c.renderer.lookUp(c.query); len(found) > 0 {
		return &found[0], nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := map[string]any{"apiVersion": c.query.APIVersion, "kind": c.query.Kind + "List"}
	return &unstructured.UnstructuredList{Object: list, Items: c.renderer.lookUp(c.query)}, nil
}

func (r *renderer) lookUp(query Query) (found []unstructured.Unstructured) {
	isNew := !slices.Contains(r.Asked, query)
	if isNew {
		r.Asked = append(r.Asked, query)
	}
	i := slices.IndexFunc(r.Lookups, func(lookup Lookup) bool { return lookup.Query == query })
	if i < 0 && isNew {
		r.Unanswered = append(r.Unanswered, query)
	}
	switch {
	case i >= 0:
		for _, content := range r.Lookups[i].Objects {
			found = append(found, r.answer(content, r.Lookups[i].IsMasked))
		}
	case r.Optimistic:
		found = append(found, r.standInObject(query))
	}
	r.Lacked = r.Lacked || len(found) == 0
	return found
}

// answer returns a copy, because a template may modify it.
func (r *renderer) answer(content map[string]any, isMasked bool) unstructured.Unstructured {
	u := (&unstructured.Unstructured{Object: content}).DeepCopy()
	if data := object.Map(u.Object, "data"); isMasked {
		for key := range data {
			data[key] = secretStandIn(object.String(data, key), r.Variant)
			r.UsedStandIns = true
		}
	}
	return *u
}
