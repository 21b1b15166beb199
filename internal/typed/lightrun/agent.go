// Package lightrun manages a LightrunJavaAgent, which tells the Lightrun operator to add its Java agent to a
// Deployment or a StatefulSet. Its Injector lets other resources manage the same workload.
package lightrun

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// agentKind is the same in every version of the operator, although its schema differs.
var agentKind = schema.GroupVersionKind{Group: "agents.lightrun.com", Version: "v1beta", Kind: "LightrunJavaAgent"}

// The operator expects these keys in the agent's Secret.
const (
	secretKeyAPIKey   = "lightrun_key"
	secretKeyCertHash = "pinned_cert_hash"
)

// maxVariableBytes is the longest value of JAVA_TOOL_OPTIONS that a JVM reads.
const maxVariableBytes = 1024

// Agent is the spec of an agent injection.
type Agent struct {
	typed.Meta
	Spec
	// Credentials is nil if the user provides the Secret. Otherwise the resource manages the Secret.
	Credentials *Credentials
	// CredentialsVersion is wo_version. A change rewrites the Secret and restarts the workload's pods.
	CredentialsVersion string
	// RestartTriggers restarts the workload's pods when it changes.
	RestartTriggers map[string]string
}

// Spec is the spec of a LightrunJavaAgent in the operator's newest version.
type Spec struct {
	WorkloadType   string            `json:"workloadType"`
	WorkloadName   string            `json:"workloadName"`
	Containers     []string          `json:"containerSelector"`
	SecretName     string            `json:"secretName"`
	ServerHostname string            `json:"serverHostname"`
	Variable       string            `json:"agentEnvVarName"`
	AgentName      string            `json:"agentName,omitempty"`
	Tags           []string          `json:"agentTags"`
	Config         map[string]string `json:"agentConfig,omitempty"`
	CLIFlags       string            `json:"agentCliFlags,omitempty"`
	InitContainer  InitContainer     `json:"initContainer"`
	// SecretsAsFiles defaults to true if the installed operator supports it.
	SecretsAsFiles *bool `json:"useSecretsAsMountedFiles"`
}

// InitContainer copies the agent into a volume that it shares with the application's containers.
type InitContainer struct {
	Image      string `json:"image"`
	PullPolicy string `json:"imagePullPolicy,omitempty"`
	VolumeName string `json:"sharedVolumeName"`
	MountPath  string `json:"sharedVolumeMountPath"`
}

// Credentials let the agent connect to the Lightrun server.
type Credentials struct{ Key, PinnedCertHash string }

// Facts is what Build must know about the installed CRD. The zero value describes the newest version.
type Facts struct {
	// useDeploymentName is true if the workload must be named by deploymentName, as it was before version 0.3.9.
	useDeploymentName bool
	// lacksSecretsAsFiles is true if the CRD has no useSecretsAsMountedFiles field.
	lacksSecretsAsFiles bool
}

// Status is the operator's summary of the agent, such as Ready.
type Status string

var (
	_ typed.Reconciler[Facts, Status] = (*Agent)(nil)
	_ typed.PreApplier[Facts]         = (*Agent)(nil)
)

// Main names the LightrunJavaAgent.
func (a *Agent) Main() object.ID { return a.ID(agentKind.GroupKind(), a.Name) }

// Destroy relies on the engine's order of deletion: the agent, whose finalizer unpatches the workload, is gone
// before the Secret is deleted.
func (a *Agent) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }

// ManagedSecretName returns the name of the Secret that the resource creates for an agent's Credentials.
func ManagedSecretName(agent string) string { return agent + "-lightrun" }

func (a *Agent) workloadKind() schema.GroupVersionKind {
	return appsv1.SchemeGroupVersion.WithKind(a.WorkloadType)
}

func (a *Agent) workloadID() object.ID { return a.ID(a.workloadKind().GroupKind(), a.WorkloadName) }

// jvmArgument returns the -agentpath JVM option that the operator appends to the environment variable.
func (a *Agent) jvmArgument() string {
	argument := "-agentpath:" + a.InitContainer.MountPath + "/agent/lightrun_agent.so"
	if a.CLIFlags != "" {
		argument += "=" + a.CLIFlags
	}
	return argument
}
