package agentinjection

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

// importArguments is the inverse of model.Reconciler.
func importArguments(a *lightrun.Agent) attr.Arguments {
	return attr.Arguments{
		"workload":               attr.Arguments{"kind": a.WorkloadType, "name": a.WorkloadName},
		"containers":             a.Containers,
		"server_hostname":        a.ServerHostname,
		"secret_name":            a.SecretName,
		"agent_name":             attr.NullIfZero(a.AgentName),
		"tags":                   a.Tags,
		"config":                 a.Config,
		"cli_flags":              attr.NullIfZero(a.CLIFlags),
		"variable_name":          a.Variable,
		"init_image":             a.InitContainer.Image,
		"init_image_pull_policy": attr.NullIfZero(a.InitContainer.PullPolicy),
		"shared_volume_name":     a.InitContainer.VolumeName,
		"shared_volume_path":     a.InitContainer.MountPath,
		"secrets_as_files":       a.SecretsAsFiles,
	}
}
