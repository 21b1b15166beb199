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

const (
	defaultWorkloadKind = "Deployment"
	defaultVariable     = "JAVA_TOOL_OPTIONS"
	defaultInitImage    = "lightruncom/k8s-operator-init-java-agent-linux:latest"
	defaultVolumeName   = "lightrun-agent-init"
	defaultVolumePath   = "/lightrun"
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

type credentialsModel struct {
	Key            types.String `tfsdk:"lightrun_key"`
	PinnedCertHash types.String `tfsdk:"pinned_cert_hash"`
}

// Reconciler converts the arguments to a spec, and fills in their defaults.
func (m *model) Reconciler(ctx context.Context, _ *model) (*lightrun.Agent, error) {
	meta, metaErr := m.Meta()
	credentials, credentialsErr := m.credentials(ctx)
	agent := &lightrun.Agent{
		Meta:               meta,
		Spec:               m.spec(),
		Credentials:        credentials,
		CredentialsVersion: m.WOVersion.ValueString(),
		RestartTriggers:    attr.StringMap(m.RestartTriggers),
	}
	return agent, errors.Join(metaErr, credentialsErr)
}

func (m *model) spec() lightrun.Spec {
	return lightrun.Spec{
		WorkloadType:   cmp.Or(attr.StringField(m.Workload, "kind").ValueString(), defaultWorkloadKind),
		WorkloadName:   attr.StringField(m.Workload, "name").ValueString(),
		Containers:     attr.Strings(m.Containers),
		SecretName:     cmp.Or(m.SecretName.ValueString(), lightrun.ManagedSecretName(m.Name.ValueString())),
		ServerHostname: m.ServerHostname.ValueString(),
		Variable:       cmp.Or(m.VariableName.ValueString(), defaultVariable),
		AgentName:      m.AgentName.ValueString(),
		Tags:           attr.Strings(m.Tags),
		Config:         attr.StringMap(m.Config),
		CLIFlags:       m.CLIFlags.ValueString(),
		SecretsAsFiles: m.SecretsAsFiles.ValueBoolPointer(),
		InitContainer: lightrun.InitContainer{
			Image:      cmp.Or(m.InitImage.ValueString(), defaultInitImage),
			PullPolicy: m.InitImagePullPolicy.ValueString(),
			VolumeName: cmp.Or(m.SharedVolumeName.ValueString(), defaultVolumeName),
			MountPath:  cmp.Or(m.SharedVolumePath.ValueString(), defaultVolumePath),
		},
	}
}

// credentials returns nil if credentials_wo is null. The argument is write-only, so it is always null in state.
func (m *model) credentials(ctx context.Context) (*lightrun.Credentials, error) {
	var c *credentialsModel
	err := diagnostics.AsError(m.CredentialsWO.As(ctx, &c, basetypes.ObjectAsOptions{}))
	if c == nil {
		return nil, err
	}
	return &lightrun.Credentials{Key: attr.Password(c.Key), PinnedCertHash: attr.Password(c.PinnedCertHash)}, err
}

// PlanComputed marks the status as unknown, because any apply may change it.
func (m *model) PlanComputed(_ *lightrun.Agent, _, _ *model) {
	m.Status = types.StringUnknown()
}

// SetStatus sets the computed attributes.
func (m *model) SetStatus(status lightrun.Status, o attr.Observer) {
	attr.Observe(o, &m.Status, types.StringValue(string(status)))
}
