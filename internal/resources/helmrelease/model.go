package helmrelease

import (
	"cmp"
	"context"
	"errors"
	"maps"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/chartinput"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/outputs"
)

type model struct {
	lifecycle.SharedModel
	chartinput.Arguments
	outputs.Model
	SetWO               types.List   `tfsdk:"set_wo"`
	SetWORevision       types.Int64  `tfsdk:"set_wo_revision"`
	ReuseValues         types.Bool   `tfsdk:"reuse_values"`
	RenderSubchartNotes types.Bool   `tfsdk:"render_subchart_notes"`
	CreateNamespace     types.Bool   `tfsdk:"create_namespace"`
	CRDs                types.String `tfsdk:"crds"`
	Atomic              types.Bool   `tfsdk:"atomic"`
	MaxHistory          types.Int64  `tfsdk:"max_history"`
	DisableWebhooks     types.Bool   `tfsdk:"disable_webhooks"`
	Description         types.String `tfsdk:"description"`

	Status       types.String `tfsdk:"status"`
	Metadata     types.Object `tfsdk:"metadata"`
	Notes        types.String `tfsdk:"notes"`
	SourceDigest types.String `tfsdk:"source_digest"`
}

func (m *model) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name, "namespace": m.namespace()}
}

func (m *model) Identity() map[string]types.String { return m.Location() }

func (m *model) namespace() types.String { return attr.OrDefault(m.Namespace, attr.DefaultNamespace) }

// hasWriteOnlyValues reports whether the chart may get values that must stay out of state. Reused values count,
// because they may come from an earlier set_wo. Only the configuration can tell, as state and plans lack set_wo.
func (m *model) hasWriteOnlyValues() bool {
	return len(m.SetWO.Elements()) > 0 || m.ReuseValues.ValueBool()
}

// hasSecretValues reports whether the chart may get values that must not be shown. It may put them in any object.
func (m *model) hasSecretValues() bool {
	return len(m.SetSensitive.Elements()) > 0 || m.hasWriteOnlyValues()
}

// writeOnlyNames returns the names in set_wo, in quotes. Removing the quotes would change the source_digest of existing
// releases.
func (m *model) writeOnlyNames() (names []string) {
	for _, entry := range m.SetWO.Elements() {
		names = append(names, entry.(types.Object).Attributes()["name"].String())
	}
	return names
}

// specWithoutChart returns a spec that has no chart and no values, which is enough for an uninstall.
func (m *model) specWithoutChart(ctx context.Context) (helm.Spec, error) {
	policy, policyErr := m.Policy(ctx)
	ignores, ignoresErr := m.Ignores(ctx)
	sensitive, sensitiveErr := chartinput.Secrets(ctx, m.SetSensitive)
	writeOnly, writeOnlyErr := chartinput.Secrets(ctx, m.SetWO)
	showValues := policy.ShowValues
	policy.ShowValues = showValues && !m.hasSecretValues()
	return helm.Spec{
		ShowValues:      showValues,
		SensitiveValues: chartinput.Settings(ctx, m.SetSensitive),
		WriteOnlyValues: chartinput.Settings(ctx, m.SetWO),
		Release:         m.Release(),
		Policy:          policy,
		Ignore:          ignores,
		Secrets:         append(sensitive, writeOnly...),
		WriteOnly:       m.hasWriteOnlyValues(),
		ReuseValues:     m.ReuseValues.ValueBool(),
		SubchartNotes:   m.RenderSubchartNotes.ValueBool(),
		Description:     m.Description.ValueString(),
		CRDs:            cmp.Or(helm.CRDPolicy(m.CRDs.ValueString()), helm.UpgradeCRDs),
		CreateNamespace: m.CreateNamespace.ValueBool(),
		Atomic:          m.Atomic.ValueBool(),
		DisableHooks:    m.DisableWebhooks.ValueBool(),
		MaxHistory:      int(m.MaxHistory.ValueInt64()),
	}, errors.Join(policyErr, ignoresErr, sensitiveErr, writeOnlyErr)
}

// spec reads a fully known configuration, and gets its chart.
func (m *model) spec(ctx context.Context, charts *chart.Source) (helm.Spec, error) {
	spec, err := m.specWithoutChart(ctx)
	if err != nil {
		return spec, err
	}
	if spec.Expectations, err = m.Expectations(ctx); err != nil {
		return spec, err
	}
	if spec.WriteOnly {
		spec.CheckPlan = func(plan *engine.Plan) error { return m.CheckWriteOnly(ctx, plan) }
	}
	if err := m.Load(ctx, charts, &spec); err != nil {
		return spec, err
	}
	if spec.Digest, err = helm.DigestOf(spec, m.SetWORevision.ValueInt64(), m.writeOnlyNames()...); err != nil {
		return spec, err
	}
	return spec, chartinput.AddSettings(ctx, spec.Values, "set_wo", m.SetWO)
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

// latestRevision returns the number and the status that state has.
func (m *model) latestRevision() helm.Revision {
	return helm.Revision{Number: m.revisionNumber(), Status: m.Status.ValueString()}
}

// syncObjects corrects the keys of `objects` after an apply that rendered other objects than its plan.
func (m *model) syncObjects(inv inventory.Inventory) {
	before := attr.StringMap(m.Objects)
	summaries := make(map[string]string, len(inv.Records))
	for id, record := range inv.Records {
		summaries[id.String()] = cmp.Or(before[id.String()], engine.RecordedSummary(record))
	}
	if !maps.Equal(before, summaries) {
		m.Objects = attr.FromStringMap(summaries)
	}
}
