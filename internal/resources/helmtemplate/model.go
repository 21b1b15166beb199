package helmtemplate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/chartinput"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type model struct {
	chartinput.Arguments
	KubeVersion     types.String `tfsdk:"kube_version"`
	APIVersions     types.List   `tfsdk:"api_versions"`
	IsUpgrade       types.Bool   `tfsdk:"is_upgrade"`
	DisableWebhooks types.Bool   `tfsdk:"disable_webhooks"`
	SkipTests       types.Bool   `tfsdk:"skip_tests"`

	Manifest  types.String `tfsdk:"manifest"`
	Manifests types.Map    `tfsdk:"manifests"`
	CRDs      types.List   `tfsdk:"crds"`
	Notes     types.String `tfsdk:"notes"`
}

func parseKubeVersion(text string) (*chartutil.KubeVersion, error) {
	version, err := chartutil.ParseKubeVersion(text)
	if err != nil {
		return nil, errors.New(`it must be a Kubernetes version such as "1.34.0"`)
	}
	return version, nil
}

func (m *model) offline() (offline helm.Offline, err error) {
	offline.APIVersions = attr.Strings(m.APIVersions)
	offline.IsUpgrade = m.IsUpgrade.ValueBool()
	if !m.KubeVersion.IsNull() {
		offline.KubeVersion, err = parseKubeVersion(m.KubeVersion.ValueString())
	}
	return offline, diagnostics.InArgument("kube_version", err)
}

// unknownTemplate is the key in `manifests` for documents that do not name their template.
const unknownTemplate = "postrender"

func (m *model) setRendered(revision *release.Release, crds []helmchart.CRD) error {
	documents, err := m.documents(revision)
	if err != nil {
		return err
	}
	var manifest strings.Builder
	manifests := map[string]string{}
	for _, document := range documents {
		_, template, _ := strings.Cut(rendered.Source(document), "/") // It starts with the chart's name.
		manifest.WriteString("---\n" + document)
		manifests[cmp.Or(template, unknownTemplate)] += "---\n" + document
	}
	texts := make([]string, len(crds))
	for i, crd := range crds {
		texts[i] = string(crd.File.Data)
	}
	m.Manifest = types.StringValue(manifest.String())
	m.Manifests = attr.FromStringMap(manifests)
	m.CRDs = attr.FromStrings(texts...)
	m.Notes = types.StringValue(revision.Info.Notes)
	if m.Version.IsNull() {
		m.Version = types.StringValue(revision.Chart.Metadata.Version)
	}
	return nil
}

// documents returns the manifest followed by the hooks, as `helm template` prints them.
func (m *model) documents(revision *release.Release) ([]string, error) {
	documents, err := rendered.Split(revision.Manifest)
	for _, hook := range revision.Hooks {
		isSkippedTest := m.SkipTests.ValueBool() && slices.Contains(hook.Events, release.HookTest)
		if m.DisableWebhooks.ValueBool() || isSkippedTest {
			continue
		}
		hookDocuments, hookErr := rendered.Split(hook.Manifest)
		err = cmp.Or(err, hookErr)
		for _, document := range hookDocuments {
			documents = append(documents, "# Source: "+hook.Path+"\n"+document)
		}
	}
	return documents, err
}
