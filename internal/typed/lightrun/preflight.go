package lightrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight implements typed.Reconciler. The operator checks little, and some of it too late.
func (a *Agent) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	facts, err := a.readSchema(ctx, scope)
	if err != nil {
		return facts, err
	}
	if err := a.checkWorkload(ctx, scope); err != nil || a.Credentials != nil {
		return facts, err
	}
	return facts, a.checkSecret(ctx, scope)
}

// readSchema assumes the newest release if we may not read the CRD.
func (a *Agent) readSchema(ctx context.Context, scope *typed.Scope) (facts Facts, _ error) {
	if served, err := scope.Serves(ctx, agentKind); !served {
		return facts, cmp.Or(err, typed.NotInstalled("the Lightrun operator", agentKind.Kind))
	}
	versions, crdErr := scope.CRD(ctx, "lightrunjavaagents."+agentKind.Group)
	live, liveErr := scope.Get(ctx, a.Main())
	if err := errors.Join(crdErr, liveErr); err != nil || len(versions) == 0 {
		return facts, err
	}
	fields := object.Map(versions[0], "schema", "openAPIV3Schema", "properties", "spec", "properties")
	if fields == nil {
		return facts, nil
	}
	// An agent with both forms of its target is never reconciled.
	oldTarget := fields["workloadName"] == nil || (live != nil && object.Text(live.Object, "spec", "deploymentName") != "")
	facts.lacks = map[string]bool{"workloadName": oldTarget, "workloadType": oldTarget, "useSecretsAsMountedFiles": fields["useSecretsAsMountedFiles"] == nil}

	for _, need := range []struct {
		what, since string
		unmet       bool
	}{
		{"a StatefulSet as workload", "0.3.9", a.WorkloadType != "Deployment" && oldTarget},
		{"cli_flags", "0.1.3", a.CLIFlags != "" && fields["agentCliFlags"] == nil},
		{"init_image_pull_policy", "0.3.10", a.InitContainer.PullPolicy != "" && object.Map(fields, "initContainer", "properties", "imagePullPolicy") == nil},
		{"secrets_as_files", "0.3.13", a.SecretsAsFiles != nil && *a.SecretsAsFiles && facts.lacks["useSecretsAsMountedFiles"]},
	} {
		if need.unmet {
			return facts, fmt.Errorf("%s needs the Lightrun operator %s or later, and its CRD. The installed CRD is older", need.what, need.since)
		}
	}
	return facts, nil
}

func (a *Agent) checkWorkload(ctx context.Context, scope *typed.Scope) error {
	workload, err := scope.Get(ctx, a.workload())
	if workload == nil {
		return cmp.Or(err, typed.NotYet("%s does not exist. If another resource makes it, add depends_on", a.workload()))
	}
	if other := workload.GetAnnotations()[agentAnnotation]; other != "" && other != a.Name {
		return fmt.Errorf("%s already has the agent %s, and a workload takes only one", a.workload(), other)
	}
	if owner := metav1.GetControllerOf(workload); owner != nil {
		scope.Warn("The agent may be lost", "%s belongs to %s/%s, whose controller takes the agent out whenever it rewrites it.", a.workload(), owner.Kind, owner.Name)
	}

	containers := containersOf(Injector{}.Without(workload))
	var names []string
	for _, container := range containers {
		names = append(names, object.Text(container, "name"))
	}
	for _, name := range a.Containers {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("%s has no container %q, only %s", a.workload(), name, strings.Join(names, ", "))
		}
		variable := object.Named(object.Maps(containers[i], "env"), a.Variable)
		if variable["valueFrom"] != nil {
			return fmt.Errorf("the container %s gets %s through valueFrom, to which the agent cannot be added. Give it a value, or choose another variable_name", name, a.Variable)
		}
		if size := len(object.Text(variable, "value") + " " + a.argument()); variable != nil && size > maxVariableBytes {
			return fmt.Errorf("with the agent, %s of the container %s would have %d bytes, but a JVM reads only %d", a.Variable, name, size, maxVariableBytes)
		}
	}
	return nil
}

func (a *Agent) checkSecret(ctx context.Context, scope *typed.Scope) error {
	id := a.ID(object.Secret, a.SecretName)
	secret, err := scope.Get(ctx, id)
	switch {
	case apierrors.IsForbidden(err):
		return nil
	case secret == nil:
		return cmp.Or(err, typed.NotYet("%s does not exist. If another resource makes it, add depends_on", id))
	}
	missing := slices.DeleteFunc([]string{licenceKey, pinKey}, func(key string) bool { return object.Text(secret.Object, "data", key) != "" })
	if len(missing) > 0 {
		return fmt.Errorf("%s has no value for %s, so the workload's pods could not start", id, strings.Join(missing, " and "))
	}
	return nil
}
