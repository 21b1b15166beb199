package helmrelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

type model struct {
	lifecycle.SharedModel
	valuesModel
	Name             types.String `tfsdk:"name"`
	Namespace        types.String `tfsdk:"namespace"`
	CreateNamespace  types.Bool   `tfsdk:"create_namespace"`
	Repository       types.String `tfsdk:"repository"`
	Chart            types.String `tfsdk:"chart"`
	Version          types.String `tfsdk:"version"`
	Devel            types.Bool   `tfsdk:"devel"`
	DependencyUpdate types.Bool   `tfsdk:"dependency_update"`
	CRDs             types.String `tfsdk:"crds"`
	Atomic           types.Bool   `tfsdk:"atomic"`
	MaxHistory       types.Int64  `tfsdk:"max_history"`
	DisableWebhooks  types.Bool   `tfsdk:"disable_webhooks"`
	Description      types.String `tfsdk:"description"`

	Status       types.String `tfsdk:"status"`
	Metadata     types.Object `tfsdk:"metadata"`
	SourceDigest types.String `tfsdk:"source_digest"`
}

func (m *model) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name, "namespace": m.namespace()}
}

func (m *model) Identity() map[string]types.String { return m.Location() }

func (m *model) namespace() types.String { return attr.OrDefault(m.Namespace, attr.DefaultNamespace) }

func (m *model) release() helm.Release {
	return helm.Release{
		Namespace: cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace),
		Name:      m.Name.ValueString(),
	}
}

func (m *model) chartReference() chart.Reference {
	return chart.Reference{
		Chart:      m.Chart.ValueString(),
		Repository: m.Repository.ValueString(),
		Version:    m.Version.ValueString(),
		Devel:      m.Devel.ValueBool(),
		Vendored:   m.DependencyUpdate.Equal(types.BoolValue(false)),
	}
}

// specWithoutChart returns a spec that has no chart and no values, which is enough for an uninstall.
func (m *model) specWithoutChart(ctx context.Context) (helm.Spec, error) {
	policy, policyErr := m.Policy(ctx)
	ignores, ignoresErr := m.Ignores(ctx)
	secrets, secretsErr := m.secrets(ctx)
	policy.ShowValues = policy.ShowValues && len(secrets) == 0 // A chart may put a secret in any object.
	return helm.Spec{
		Release:         m.release(),
		Policy:          policy,
		Ignore:          ignores,
		Secrets:         secrets,
		Description:     m.Description.ValueString(),
		CRDs:            cmp.Or(helm.CRDPolicy(m.CRDs.ValueString()), helm.UpgradeCRDs),
		CreateNamespace: m.CreateNamespace.ValueBool(),
		Atomic:          m.Atomic.ValueBool(),
		DisableHooks:    m.DisableWebhooks.ValueBool(),
		MaxHistory:      int(m.MaxHistory.ValueInt64()),
	}, errors.Join(policyErr, ignoresErr, secretsErr)
}

// spec reads a fully known configuration, and gets its chart.
func (m *model) spec(ctx context.Context, charts *chart.Source) (helm.Spec, error) {
	spec, err := m.specWithoutChart(ctx)
	if err != nil {
		return spec, err
	}
	if spec.Values, err = m.values(ctx); err != nil {
		return spec, err
	}
	if spec.Chart, err = charts.Get(ctx, m.chartReference()); err != nil {
		return spec, fmt.Errorf("cannot get the chart %w", err)
	}
	if spec.Digest, err = helm.DigestOf(spec, m.SetWORevision.ValueInt64(), m.writeOnlyNames()...); err != nil {
		return spec, err
	}
	spec.WriteOnly = len(m.SetWO.Elements()) > 0
	return spec, addSettings(ctx, spec.Values, "set_wo", m.SetWO)
}

// setSource records the chart's version and the digest of the chart and values, so that the apply can detect a change
// since the plan.
func (m *model) setSource(spec helm.Spec) {
	m.SourceDigest = types.StringValue(spec.Digest)
	if m.Version.IsUnknown() {
		m.Version = types.StringValue(spec.Chart.Version)
	}
}

var metadataTypes = map[string]fwattr.Type{
	"name":        types.StringType,
	"namespace":   types.StringType,
	"revision":    types.Int64Type,
	"chart":       types.StringType,
	"version":     types.StringType,
	"app_version": types.StringType,
}

// setMetadata sets status and metadata. The revision number is a separate parameter because it may be unknown in a
// plan.
func (m *model) setMetadata(revision helm.Revision, number types.Int64) {
	m.Status = types.StringValue(revision.Status)
	m.Metadata = types.ObjectValueMust(metadataTypes, map[string]fwattr.Value{
		"name":        m.Name,
		"namespace":   m.namespace(),
		"revision":    number,
		"chart":       types.StringValue(revision.Chart),
		"version":     types.StringValue(revision.Version),
		"app_version": types.StringValue(revision.AppVersion),
	})
}

func (m *model) setRevision(revision helm.Revision) {
	m.setMetadata(revision, types.Int64Value(int64(revision.Number)))
}

// revisionNumber returns zero if the number is unknown.
func (m *model) revisionNumber() int {
	number, _ := m.Metadata.Attributes()["revision"].(types.Int64)
	return int(number.ValueInt64())
}
