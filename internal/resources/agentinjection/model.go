package agentinjection

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

type model struct {
	typedresource.NamespacedModel
	Workload            types.Object `tfsdk:"workload"`
	Containers          types.List   `tfsdk:"containers"`
	ServerHostname      types.String `tfsdk:"server_hostname"`
	SecretName          types.String `tfsdk:"secret_name"`
	CredentialsWO       types.Object `tfsdk:"credentials_wo"`
	WOVersion           types.String `tfsdk:"wo_version"`
	RestartTriggers     types.Map    `tfsdk:"restart_triggers"`
	AgentName           types.String `tfsdk:"agent_name"`
	Tags                types.List   `tfsdk:"tags"`
	Config              types.Map    `tfsdk:"config"`
	CLIFlags            types.String `tfsdk:"cli_flags"`
	VariableName        types.String `tfsdk:"variable_name"`
	InitImage           types.String `tfsdk:"init_image"`
	InitImagePullPolicy types.String `tfsdk:"init_image_pull_policy"`
	SharedVolumeName    types.String `tfsdk:"shared_volume_name"`
	SharedVolumePath    types.String `tfsdk:"shared_volume_path"`
	SecretsAsFiles      types.Bool   `tfsdk:"secrets_as_files"`

	Status types.String `tfsdk:"status"`
}

type workloadModel struct {
	Kind types.String `tfsdk:"kind"`
	Name types.String `tfsdk:"name"`
}

// workload fills in the default kind. It is the zero value if the whole is unknown.
func (m *model) workload(ctx context.Context) (workload workloadModel) {
	_ = m.Workload.As(ctx, &workload, basetypes.ObjectAsOptions{UnhandledUnknownAsEmpty: true})
	workload.Kind = attr.OrDefault(workload.Kind, "Deployment")
	return workload
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*lightrun.Agent, error) {
	meta, err := m.Meta()
	workload := m.workload(ctx)
	agent := &lightrun.Agent{Meta: meta, Version: m.WOVersion.ValueString(), RestartTriggers: attr.StringMap(m.RestartTriggers), Spec: lightrun.Spec{
		WorkloadType: workload.Kind.ValueString(), WorkloadName: workload.Name.ValueString(), Containers: attr.Strings(m.Containers),
		SecretName: cmp.Or(m.SecretName.ValueString(), lightrun.OwnSecret(meta.Name)), ServerHostname: m.ServerHostname.ValueString(),
		Variable: cmp.Or(m.VariableName.ValueString(), "JAVA_TOOL_OPTIONS"), AgentName: m.AgentName.ValueString(), Tags: attr.Strings(m.Tags),
		Config: attr.StringMap(m.Config), CLIFlags: m.CLIFlags.ValueString(), SecretsAsFiles: m.SecretsAsFiles.ValueBoolPointer(),
		InitContainer: lightrun.InitContainer{
			Image: cmp.Or(m.InitImage.ValueString(), defaultInitImage), PullPolicy: m.InitImagePullPolicy.ValueString(),
			VolumeName: cmp.Or(m.SharedVolumeName.ValueString(), "lightrun-agent-init"), MountPath: cmp.Or(m.SharedVolumePath.ValueString(), "/lightrun"),
		},
	}}
	var credentials *struct {
		Key            types.String `tfsdk:"lightrun_key"`
		PinnedCertHash types.String `tfsdk:"pinned_cert_hash"`
	}
	err = errors.Join(err, diagnostics.AsError(m.CredentialsWO.As(ctx, &credentials, basetypes.ObjectAsOptions{})))
	if credentials != nil {
		agent.Credentials = &lightrun.Credentials{Key: attr.Password(credentials.Key), PinnedCertHash: attr.Password(credentials.PinnedCertHash)}
	}
	return agent, err
}

func (m *model) PlanComputed(_ *lightrun.Agent, _, _ *model) {
	m.Status = types.StringUnknown()
}

func (m *model) SetStatus(status lightrun.Status, o attr.Observer) {
	attr.Observe(o, &m.Status, types.StringValue(string(status)))
}
