package lightrun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight finds out which fields the installed CRD has, and checks the workload and the Secret. The operator
// skips most of these checks, or runs them when the workload is already half patched.
func (a *Agent) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	facts, err := a.inspectCRD(ctx, scope)
	if err != nil {
		return Facts{}, err
	}
	if err := a.checkWorkload(ctx, scope); err != nil {
		return Facts{}, err
	}
	if a.Credentials == nil {
		if err := a.checkSecret(ctx, scope); err != nil {
			return Facts{}, err
		}
	}
	return facts, nil
}

// inspectCRD assumes the newest version of the operator if the CRD may not be read.
func (a *Agent) inspectCRD(ctx context.Context, scope *typed.Scope) (Facts, error) {
	served, err := scope.Serves(ctx, agentKind)
	if err != nil {
		return Facts{}, err
	}
	if !served {
		return Facts{}, typed.NotInstalled("the Lightrun operator", agentKind.Kind)
	}
	live, err := scope.Get(ctx, a.Main())
	if err != nil {
		return Facts{}, err
	}
	versions, err := scope.CRDVersions(ctx, "lightrunjavaagents."+agentKind.Group)
	if err != nil || len(versions) == 0 {
		return Facts{}, err
	}
	properties := object.Map(versions[0], "schema", "openAPIV3Schema", "properties", "spec", "properties")
	if properties == nil {
		return Facts{}, nil
	}
	// A live agent keeps its deploymentName, because the operator rejects an agent that has both deploymentName and
	// workloadName.
	hasDeploymentName := live != nil && object.String(live.Object, "spec", "deploymentName") != ""
	facts := Facts{
		useDeploymentName:   properties["workloadName"] == nil || hasDeploymentName,
		lacksSecretsAsFiles: properties["useSecretsAsMountedFiles"] == nil,
	}
	return facts, a.checkSupported(facts, properties)
}

// checkSupported fails if the spec needs a field that is not among the properties of the CRD's spec.
func (a *Agent) checkSupported(facts Facts, properties typed.Fields) error {
	hasPullPolicy := object.Map(properties, "initContainer", "properties", "imagePullPolicy") != nil
	switch {
	case a.WorkloadType != "Deployment" && facts.useDeploymentName:
		return unsupported("a StatefulSet as workload", "0.3.9")
	case a.CLIFlags != "" && properties["agentCliFlags"] == nil:
		return unsupported("cli_flags", "0.1.3")
	case a.InitContainer.PullPolicy != "" && !hasPullPolicy:
		return unsupported("init_image_pull_policy", "0.3.10")
	case a.SecretsAsFiles != nil && *a.SecretsAsFiles && facts.lacksSecretsAsFiles:
		return unsupported("secrets_as_files", "0.3.13")
	default:
		return nil
	}
}

func unsupported(feature, since string) error {
	return fmt.Errorf("%s needs the Lightrun operator %s or later, but the installed CRD is older. "+
		"Upgrade both the operator and its CRD", feature, since)
}

func (a *Agent) checkWorkload(ctx context.Context, scope *typed.Scope) error {
	workload, err := scope.GetDependency(ctx, a.workloadID())
	if err != nil {
		return err
	}
	if other := agentOf(workload); other != "" && other != a.Name {
		return fmt.Errorf("%s already has the agent %s, and a workload can have only one. Delete that agent first",
			a.workloadID(), other)
	}
	if owner := metav1.GetControllerOf(workload); owner != nil {
		scope.Warn("The agent may be lost",
			"%s is controlled by %s/%s. That controller removes the agent whenever it updates the workload.",
			a.workloadID(), owner.Kind, owner.Name)
	}
	containers := containersOf(Injector{}.Without(workload))
	for _, name := range a.Containers {
		container := object.FindByName(containers, name)
		if container == nil {
			return fmt.Errorf("%s has no container %q, only %s. Correct the containers argument",
				a.workloadID(), name, joinNames(containers))
		}
		if err := a.checkVariable(container); err != nil {
			return err
		}
	}
	return nil
}

// checkVariable fails if the operator could not append the -agentpath option to the container's environment
// variable.
func (a *Agent) checkVariable(container typed.Fields) error {
	variable := object.FindByName(object.Maps(container, "env"), a.Variable)
	if variable == nil {
		return nil
	}
	if variable["valueFrom"] != nil {
		return fmt.Errorf("the container %s gets %s through valueFrom, so the agent cannot be added to it. "+
			"Give the variable a literal value, or choose another variable_name", container["name"], a.Variable)
	}
	size := len(object.String(variable, "value") + " " + a.jvmArgument())
	if size > maxVariableBytes {
		return fmt.Errorf("with the agent, %s in the container %s would have %d bytes, but a JVM reads only %d. "+
			"Shorten its value or cli_flags", a.Variable, container["name"], size, maxVariableBytes)
	}
	return nil
}

func joinNames(containers []typed.Fields) string {
	var names []string
	for _, container := range containers {
		names = append(names, object.String(container, "name"))
	}
	return strings.Join(names, ", ")
}

// checkSecret fails if the user's Secret lacks a key. It passes if the Secret may not be read.
func (a *Agent) checkSecret(ctx context.Context, scope *typed.Scope) error {
	secret, err := typed.IgnoreForbidden(scope.GetDependency(ctx, a.ID(object.Secret, a.SecretName)))
	if secret == nil {
		return err
	}
	missing := slices.DeleteFunc([]string{secretKeyAPIKey, secretKeyCertHash}, func(key string) bool {
		return object.String(secret.Object, "data", key) != ""
	})
	if len(missing) > 0 {
		return fmt.Errorf("%s has no value for %s, so the workload's pods could not start. Complete the Secret first",
			object.IDOf(secret), strings.Join(missing, " and "))
	}
	return nil
}
