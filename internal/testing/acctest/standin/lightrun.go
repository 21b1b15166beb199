package standin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var agents = resource{Group: "agents.lightrun.com", Version: "v1beta", Resource: "lightrunjavaagents"}

var (
	// Lightrun simulates the newest operator, whose agents have workloadName.
	Lightrun = lightrun("lightrun", "lightrun", "workloadStatus", workloadFields, newerAgentFields)
	// LightrunWithBothFields simulates version 0.3.24, whose agents have either workloadName or deploymentName.
	LightrunWithBothFields = lightrun("lightrun-0.3.24", "", "workloadStatus",
		deploymentField, workloadFields, newerAgentFields)
	// LightrunWithDeploymentName simulates version 0.1.0, whose agents have deploymentName.
	LightrunWithDeploymentName = lightrun("lightrun-0.1.0", "lightrun/v0.1.0", "deploymentStatus", deploymentField)
)

// These are parts of the CRD's schema.
const (
	deploymentField  = "deploymentName: {type: string}"
	workloadFields   = "workloadName: {type: string}, workloadType: {type: string}"
	newerAgentFields = "agentCliFlags: {type: string}, useSecretsAsMountedFiles: {type: boolean, default: true}, " +
		"initContainer: {type: object, x-kubernetes-preserve-unknown-fields: true, " +
		"properties: {imagePullPolicy: {type: string}}}"
)

const (
	agentFinalizer         = "agent.finalizers.lightrun.com"
	agentAnnotation        = "lightrun.com/lightrunjavaagent"
	patchedNameAnnotation  = "lightrun.com/patched-env-name"
	patchedValueAnnotation = "lightrun.com/patched-env-value"
)

func lightrun(name, folder, summaryField string, specFields ...string) Operator {
	crd := definition{resource: agents, kind: "LightrunJavaAgent", folder: folder, spec: strings.Join(specFields, ", ")}
	return Operator{
		Name:        name,
		definitions: []definition{crd},
		start: func(_ *acctest.Cluster, a api) func() {
			c := agentController{api: a, summaryField: summaryField, reconciled: map[types.UID]string{}}
			return func() { a.each(agents, c.reconcile) }
		},
	}
}

type agentController struct {
	api
	// summaryField is the status field that holds the type of the newest condition.
	summaryField string
	// reconciled holds the generations of each agent and its workload at the last successful reconcile.
	reconciled map[types.UID]string
}

func (c agentController) reconcile(agent *live) {
	i := injection{api: c.api, agent: agent, spec: object.Map(agent.Object, "spec"), resource: deployments}
	if i.spec["workloadType"] == "StatefulSet" {
		i.resource = statefulSets
	}
	name := cmp.Or(object.String(i.spec, "workloadName"), object.String(i.spec, "deploymentName"))
	i.workload = c.get(i.resource, agent.GetNamespace(), name)
	switch {
	case i.spec["workloadName"] != nil && i.spec["deploymentName"] != nil:
		c.report(agent, errors.New("invalid configuration: use either deploymentName or workloadName"))
	case i.workload == nil:
		c.edit(agents, agent, func() { agent.SetFinalizers(nil) })
		c.report(agent, fmt.Errorf("%s not found: %s", strings.TrimSuffix(i.resource.Resource, "s"), name))
	case cmp.Or(i.workload.GetAnnotations()[agentAnnotation], agent.GetName()) != agent.GetName():
		c.report(agent, errors.New("workload already patched: "+name))
	case agent.GetDeletionTimestamp() != nil:
		i.unpatch()
		c.edit(agents, agent, func() { agent.SetFinalizers(nil) })
	default:
		c.patchIfChanged(i)
	}
}

func (c agentController) patchIfChanged(i injection) {
	generations := fmt.Sprint(i.agent.GetGeneration(), i.workload.GetUID(), i.workload.GetGeneration())
	if c.reconciled[i.agent.GetUID()] == generations {
		return
	}
	err := c.try(i.patch)
	c.report(i.agent, err)
	if err == nil {
		c.reconciled[i.agent.GetUID()] = generations
	}
}

// report sets the condition for the result of a reconcile. Like the real operator, it never clears a condition.
func (c agentController) report(agent *live, err error) {
	condition := fields{
		"type":               "Ready",
		"status":             "True",
		"reason":             "reconcileSucceeded",
		"message":            "",
		"observedGeneration": agent.GetGeneration(),
		"lastTransitionTime": agent.GetCreationTimestamp(),
	}
	if err != nil {
		object.Merge(condition, fields{"type": "ReconcileFailed", "reason": "reconcileFailed", "message": err.Error()})
	}
	others := slices.DeleteFunc(object.Maps(agent.Object, "status", "conditions"), func(other fields) bool {
		return other["type"] == condition["type"]
	})
	c.setStatus(agents, agent, fields{"conditions": append(others, condition), c.summaryField: condition["type"]})
}
