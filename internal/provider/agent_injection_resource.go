package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

func newAgentInjectionResource() kubernetesResource {
	return newTypedResource[agentInjectionModel]("agent_injection", agentInjectionSchema(), lightrun.Catalog, describeAgentInjection)
}

type agentInjectionModel struct {
	namespacedModel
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
func (m *agentInjectionModel) workload(ctx context.Context) (workload workloadModel) {
	_ = m.Workload.As(ctx, &workload, basetypes.ObjectAsOptions{UnhandledUnknownAsEmpty: true})
	workload.Kind = orDefault(workload.Kind, "Deployment")
	return workload
}

func (m *agentInjectionModel) design(ctx context.Context, _ *agentInjectionModel) (*lightrun.Agent, error) {
	meta, err := m.meta()
	workload := m.workload(ctx)
	agent := &lightrun.Agent{Meta: meta, Version: m.WOVersion.ValueString(), RestartTriggers: tfvalue.StringMap(m.RestartTriggers), Spec: lightrun.Spec{
		WorkloadType: workload.Kind.ValueString(), WorkloadName: workload.Name.ValueString(), Containers: tfvalue.Strings(m.Containers),
		SecretName: cmp.Or(m.SecretName.ValueString(), lightrun.OwnSecret(meta.Name)), ServerHostname: m.ServerHostname.ValueString(),
		Variable: cmp.Or(m.VariableName.ValueString(), "JAVA_TOOL_OPTIONS"), AgentName: m.AgentName.ValueString(), Tags: tfvalue.Strings(m.Tags),
		Config: tfvalue.StringMap(m.Config), CLIFlags: m.CLIFlags.ValueString(), SecretsAsFiles: m.SecretsAsFiles.ValueBoolPointer(),
		InitContainer: lightrun.InitContainer{
			Image: cmp.Or(m.InitImage.ValueString(), defaultInitImage), PullPolicy: m.InitImagePullPolicy.ValueString(),
			VolumeName: cmp.Or(m.SharedVolumeName.ValueString(), "lightrun-agent-init"), MountPath: cmp.Or(m.SharedVolumePath.ValueString(), "/lightrun"),
		},
	}}
	var credentials *struct {
		Key            types.String `tfsdk:"lightrun_key"`
		PinnedCertHash types.String `tfsdk:"pinned_cert_hash"`
	}
	err = errors.Join(err, asError(m.CredentialsWO.As(ctx, &credentials, basetypes.ObjectAsOptions{})))
	if credentials != nil {
		agent.Credentials = &lightrun.Credentials{Key: passwordIn(credentials.Key), PinnedCertHash: passwordIn(credentials.PinnedCertHash)}
	}
	return agent, err
}

func describeAgentInjection(a *lightrun.Agent) arguments {
	return arguments{
		"workload": arguments{"kind": a.WorkloadType, "name": a.WorkloadName}, "containers": a.Containers,
		"server_hostname": a.ServerHostname, "secret_name": a.SecretName, "agent_name": orNull(a.AgentName), "tags": a.Tags, "config": a.Config,
		"cli_flags": orNull(a.CLIFlags), "variable_name": a.Variable, "secrets_as_files": a.SecretsAsFiles,
		"init_image": a.InitContainer.Image, "init_image_pull_policy": orNull(a.InitContainer.PullPolicy),
		"shared_volume_name": a.InitContainer.VolumeName, "shared_volume_path": a.InitContainer.MountPath,
	}
}

func (m *agentInjectionModel) planComputed(_ *lightrun.Agent, _, _ *agentInjectionModel) {
	m.Status = types.StringUnknown()
}

func (m *agentInjectionModel) observe(agent *lightrun.Agent, o observer) {
	observe(o, &m.Status, types.StringValue(agent.Status))
}
