package lightrun

import (
	"crypto/sha256"
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// restartAnnotation is set in the workload's pod template, so that a change rolls out new pods.
const restartAnnotation = "kubewright.io/restart-triggers"

// Build returns the LightrunJavaAgent. It adds a Secret if the resource manages the credentials, and a patch
// for the workload if something can trigger a restart.
func (a *Agent) Build(facts Facts) (typed.Desired, error) {
	if size := len(a.jvmArgument()); size > maxVariableBytes {
		return typed.Desired{}, typed.InvalidArgument("cli_flags",
			"the agent's argument would have %d bytes, but a JVM reads only %d. Shorten the flags",
			size, maxVariableBytes)
	}
	agent, err := a.BuildMain(agentKind, typed.Fields{"spec": a.buildSpec(facts)})
	if err != nil {
		return typed.Desired{}, err
	}
	objects := []engine.Object{{Document: agent, ForcesRecreation: forcesRecreation}}
	if a.Credentials != nil {
		secret, err := a.buildSecret()
		if err != nil {
			return typed.Desired{}, err
		}
		objects = append(objects, engine.Object{Document: secret, WriteOnlyVersion: new(a.CredentialsVersion)})
	}
	if a.CredentialsVersion != "" || len(a.RestartTriggers) > 0 {
		patch, err := a.buildRestartPatch()
		if err != nil {
			return typed.Desired{}, err
		}
		objects = append(objects, engine.Object{Document: patch, Role: engine.Patch})
	}
	return typed.Desired{Main: a.Main(), Objects: objects}, nil
}

// buildSpec returns the spec in the form that the installed CRD accepts.
func (a *Agent) buildSpec(facts Facts) typed.Fields {
	spec := a.Spec
	if spec.Tags == nil {
		spec.Tags = []string{} // The CRD requires the field.
	}
	if spec.SecretsAsFiles == nil {
		spec.SecretsAsFiles = new(true) // The CRD's own default differs between versions.
	}
	fields := typed.ToFields(spec)
	if facts.useDeploymentName {
		fields["deploymentName"] = spec.WorkloadName
		delete(fields, "workloadName")
		delete(fields, "workloadType")
	}
	if facts.lacksSecretsAsFiles {
		delete(fields, "useSecretsAsMountedFiles")
	}
	return fields
}

func (a *Agent) buildSecret() (manifest.Document, error) {
	data := typed.Fields{secretKeyAPIKey: a.Credentials.Key, secretKeyCertHash: a.Credentials.PinnedCertHash}
	return typed.BuildObject(
		object.Secret.WithVersion("v1"),
		a.Namespace,
		a.SecretName,
		typed.Fields{"stringData": data},
	)
}

// buildRestartPatch is needed because the operator restarts no pods when the Secret changes.
func (a *Agent) buildRestartPatch() (manifest.Document, error) {
	// This hash is a stored format. Computing it differently would restart every user's pods.
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q", a.CredentialsVersion, a.RestartTriggers))
	annotations := typed.Fields{restartAnnotation: fmt.Sprintf("%x", hash[:8])}
	return typed.BuildObject(a.workloadKind(), a.Namespace, a.WorkloadName, typed.Fields{
		"spec": typed.Fields{"template": typed.Fields{"metadata": typed.Fields{"annotations": annotations}}},
	})
}
