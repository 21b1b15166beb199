// Package lightrun has the Lightrun operator put its Java agent into a workload, and teaches the
// engine to live with what the operator writes there.
package lightrun

import (
	"crypto/sha256"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// agentKind is the same in every release, although its schema is not.
var agentKind = schema.GroupVersionKind{Group: "agents.lightrun.com", Version: "v1beta", Kind: "LightrunJavaAgent"}

// The keys of the Secret.
const (
	licenceKey = "lightrun_key"
	pinKey     = "pinned_cert_hash"
)

// restartAnnotation is on the workload's pods, so that they are replaced when it changes.
const restartAnnotation = "kubewright.io/restart-triggers"

// maxVariableBytes is the most that a JVM reads of its options.
const maxVariableBytes = 1024

// Agent is a LightrunJavaAgent. It implements typed.Reconciler.
type Agent struct {
	typed.Meta
	Spec
	// Credentials, unless nil, go into a Secret of our own. They are written when Version changes.
	Credentials     *Credentials
	Version         string
	RestartTriggers map[string]string
}

// Facts describe the installed CRD.
type Facts struct {
	// lacks holds the fields of the spec that its schema does not have.
	lacks map[string]bool
}

// Status is the operator's summary of the agent, such as Ready.
type Status string

// Spec is the newest release's.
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
	// SecretsAsFiles is nil for true wherever the release can do that.
	SecretsAsFiles *bool `json:"useSecretsAsMountedFiles"`
}

// InitContainer copies the agent into a volume that it shares with the application.
type InitContainer struct {
	Image      string `json:"image"`
	PullPolicy string `json:"imagePullPolicy,omitempty"`
	VolumeName string `json:"sharedVolumeName"`
	MountPath  string `json:"sharedVolumeMountPath"`
}

// Credentials let the agent reach its server.
type Credentials struct{ Key, PinnedCertHash string }

// Main implements typed.Reconciler.
func (a *Agent) Main() object.ID { return a.ID(agentKind.GroupKind(), a.Name) }

func (a *Agent) workloadKind() schema.GroupVersionKind {
	return appsv1.SchemeGroupVersion.WithKind(a.WorkloadType)
}

func (a *Agent) workload() object.ID { return a.ID(a.workloadKind().GroupKind(), a.WorkloadName) }

// OwnSecret names the Secret for an agent's write-only credentials.
func OwnSecret(agent string) string { return agent + "-lightrun" }

// argument is what the operator adds to the variable.
func (a *Agent) argument() string {
	argument := "-agentpath:" + a.InitContainer.MountPath + "/agent/lightrun_agent.so"
	if a.CLIFlags != "" {
		argument += "=" + a.CLIFlags
	}
	return argument
}

// Build implements typed.Reconciler.
func (a *Agent) Build(facts Facts) (typed.Desired, error) {
	if size := len(a.argument()); size > maxVariableBytes {
		return typed.Desired{}, typed.Invalid("cli_flags", "with these the agent's argument has %d bytes, but a JVM reads only %d", size, maxVariableBytes)
	}
	agent, err := a.MainDocument(agentKind, typed.Fields{"spec": a.installedSpec(facts)})
	objects := engine.Objects(agent)
	if a.Credentials != nil {
		secret, secretErr := typed.Document(corev1.SchemeGroupVersion.WithKind("Secret"), a.Namespace, a.SecretName,
			typed.Fields{"stringData": map[string]string{licenceKey: a.Credentials.Key, pinKey: a.Credentials.PinnedCertHash}})
		objects = append(objects, engine.Object{Document: secret, WriteOnlyVersion: new(a.Version)})
		err = errors.Join(err, secretErr)
	}
	if a.Version != "" || len(a.RestartTriggers) > 0 { // The operator restarts nothing for a changed Secret.
		hash := sha256.Sum256(fmt.Appendf(nil, "%q %q", a.Version, a.RestartTriggers))
		patch, patchErr := typed.Document(a.workloadKind(), a.Namespace, a.WorkloadName, typed.Fields{"spec": typed.Fields{
			"template": typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{restartAnnotation: fmt.Sprintf("%x", hash[:8])}}},
		}})
		objects = append(objects, engine.Object{Document: patch, Role: engine.Patch})
		err = errors.Join(err, patchErr)
	}
	return typed.Desired{Main: a.Main(), Objects: objects}, err
}

func (a *Agent) installedSpec(facts Facts) typed.Fields {
	spec := a.Spec
	spec.Tags = append([]string{}, spec.Tags...) // The list is required.
	if spec.SecretsAsFiles == nil {
		spec.SecretsAsFiles = new(true) // The schema's default has flipped between releases.
	}
	fields := typed.Plain(spec)
	if facts.lacks["workloadName"] {
		fields["deploymentName"] = spec.WorkloadName
	}
	for field, lacking := range facts.lacks {
		if lacking {
			delete(fields, field)
		}
	}
	return fields
}
