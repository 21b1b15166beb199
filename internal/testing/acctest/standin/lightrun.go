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

// The Lightrun operator with each of its three schemas.
var (
	Lightrun             = lightrun("lightrun", "lightrun", "workloadStatus", workloadFields+", "+laterAgentFields)
	LightrunBothTargets  = lightrun("lightrun-0.3.24", "", "workloadStatus", "deploymentName: {type: string}, "+workloadFields+", "+laterAgentFields)
	LightrunOfDeployment = lightrun("lightrun-0.1.0", "lightrun/v0.1.0", "deploymentStatus", "deploymentName: {type: string}")
)

const (
	workloadFields   = "workloadName: {type: string}, workloadType: {type: string}"
	laterAgentFields = `agentCliFlags: {type: string}, useSecretsAsMountedFiles: {type: boolean, default: true},
	  initContainer: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {imagePullPolicy: {type: string}}}`

	agentFinalizer  = "agent.finalizers.lightrun.com"
	agentAnnotation = "lightrun.com/lightrunjavaagent"
	patchedName     = "lightrun.com/patched-env-name"
	patchedValue    = "lightrun.com/patched-env-value"
)

func lightrun(name, folder, summaryField, spec string) Operator {
	return Operator{
		Name:        name,
		definitions: []definition{{resource: agents, kind: "LightrunJavaAgent", folder: folder, spec: strings.ReplaceAll(spec, "\t", "")}},
		start: func(_ *acctest.Cluster, a api) func() {
			c := agentController{a, summaryField, map[types.UID]string{}}
			return func() { a.each(agents, c.reconcile) }
		},
	}
}

type agentController struct {
	api
	summaryField string
	// done holds the generations of each agent and its workload at the last success.
	done map[types.UID]string
}

// injection is one agent and its workload.
type injection struct {
	api
	agent, workload *live
	spec            fields
	resource        resource
}

func (c agentController) reconcile(agent *live) {
	i := injection{api: c.api, agent: agent, spec: object.Map(agent.Object, "spec"), resource: deployments}
	if i.spec["workloadType"] == "StatefulSet" {
		i.resource = statefulSets
	}
	name := cmp.Or(object.Text(i.spec, "workloadName"), object.Text(i.spec, "deploymentName"))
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
		if seen := fmt.Sprint(agent.GetGeneration(), i.workload.GetUID(), i.workload.GetGeneration()); c.done[agent.GetUID()] != seen {
			err := c.try(i.patch)
			if c.report(agent, err); err == nil {
				c.done[agent.GetUID()] = seen
			}
		}
	}
}

// report never clears a condition.
func (c agentController) report(agent *live, err error) {
	condition := fields{"type": "Ready", "status": "True", "reason": "reconcileSucceeded", "message": "",
		"observedGeneration": agent.GetGeneration(), "lastTransitionTime": agent.GetCreationTimestamp()}
	if err != nil {
		object.Merge(condition, fields{"type": "ReconcileFailed", "reason": "reconcileFailed", "message": err.Error()})
	}
	others := slices.DeleteFunc(object.Maps(agent.Object, "status", "conditions"), func(other fields) bool { return other["type"] == condition["type"] })
	c.setStatus(agents, agent, fields{"conditions": append(others, condition), c.summaryField: condition["type"]})
}

func (i injection) patch() {
	namespace, secret := i.agent.GetNamespace(), object.Text(i.spec, "secretName")
	if i.get(secrets, namespace, secret) == nil {
		panic(failure{fmt.Errorf("Secret %q not found", secret)}) //nolint:staticcheck // The original's words.
	}
	i.edit(agents, i.agent, func() { i.agent.SetFinalizers([]string{agentFinalizer}) })

	name := "lightrunagent-cm-" + i.agent.GetName()
	data := fields{"config": string(encode(i.spec["agentConfig"])), "metadata": string(encode([]any{i.spec["agentName"], i.spec["agentTags"]}))}
	cached := i.get(configMaps, namespace, name) != nil
	i.apply(configMaps, "lightrun-controller", fields{"apiVersion": "v1", "kind": "ConfigMap", "data": data,
		"metadata": fields{"name": name, "namespace": namespace, "ownerReferences": ownedBy(i.agent)}})
	if !cached {
		panic(failure{fmt.Errorf("ConfigMap %q not found", name)})
	}

	i.workload = i.applyToWorkload(fields{
		"metadata": fields{"annotations": fields{agentAnnotation: i.agent.GetName()}},
		"spec":     fields{"template": fields{"metadata": fields{"annotations": fields{"lightrun.com/configmap-hash": hashOf(data)}}, "spec": i.podAdditions(name)}},
	})
	argument := "-agentpath:" + object.Text(i.spec, "initContainer", "sharedVolumeMountPath") + "/agent/lightrun_agent.so"
	if flags := object.Text(i.spec, "agentCliFlags"); flags != "" {
		argument += "=" + flags
	}
	i.setArgument(object.Text(i.spec, "agentEnvVarName"), argument)
}

func (i injection) selected() []fields {
	return slices.DeleteFunc(object.Maps(i.workload.Object, "spec", "template", "spec", "containers"), func(container fields) bool {
		return !slices.Contains(textsAt(i.spec, "containerSelector"), object.Text(container, "name"))
	})
}

func (i injection) podAdditions(configMap string) fields {
	settings := object.Map(i.spec, "initContainer")
	mounts := []fields{{"name": settings["sharedVolumeName"], "mountPath": settings["sharedVolumeMountPath"]}}
	var containers []fields
	for _, container := range i.selected() {
		containers = append(containers, fields{"name": container["name"], "image": container["image"], "volumeMounts": mounts})
	}
	if containers == nil {
		panic(failure{errors.New("unable to find matching container to patch")})
	}
	volumes := []fields{{"name": settings["sharedVolumeName"], "emptyDir": fields{}}, {"name": "lightrunagent-config", "configMap": fields{"name": configMap}}}
	env := []fields{{"name": "LIGHTRUN_SERVER", "value": i.spec["serverHostname"]}}
	if i.spec["useSecretsAsMountedFiles"] == true {
		volumes = append(volumes, fields{"name": "lightrun-secret", "secret": fields{"secretName": i.spec["secretName"]}})
	} else {
		env = append(env, fields{"name": "LIGHTRUN_KEY", "valueFrom": fields{"secretKeyRef": fields{"name": i.spec["secretName"], "key": "lightrun_key"}}})
	}
	installer := fields{"name": "lightrun-installer", "image": settings["image"], "env": env, "volumeMounts": mounts, "securityContext": fields{"runAsNonRoot": true}}
	if policy := settings["imagePullPolicy"]; policy != nil {
		installer["imagePullPolicy"] = policy
	}
	return fields{"containers": containers, "volumes": volumes, "initContainers": []fields{installer}}
}

func (i injection) applyToWorkload(content fields) *live {
	object.Merge(content, fields{"apiVersion": "apps/v1", "kind": i.workload.GetKind(), "metadata": fields{"name": i.workload.GetName(), "namespace": i.workload.GetNamespace()}})
	if i.resource == deployments {
		return i.apply(i.resource, "lightrun-conrtoller", content) //nolint:misspell // As the original spells it.
	}
	return i.apply(i.resource, "lightrun-controller", content)
}

// setArgument puts an argument, which may be empty, in the place of the last one. It sees only the
// containers that are selected now.
func (i injection) setArgument(name, argument string) {
	notes := i.workload.GetAnnotations()
	i.edit(i.resource, i.workload, func() {
		for _, container := range i.selected() {
			env := object.Maps(container, "env")
			if notes[patchedName] != name || notes[patchedValue] != argument {
				env = withoutArgument(env, notes[patchedName], notes[patchedValue])
			}
			switch at := slices.IndexFunc(env, func(variable fields) bool { return variable["name"] == name }); {
			case argument == "":
			case at < 0:
				env = append(env, fields{"name": name, "value": argument})
			case !strings.Contains(object.Text(env[at], "value"), argument):
				env[at]["value"] = object.Text(env[at], "value") + " " + argument
			}
			container["env"] = env
		}
		if notes[patchedName], notes[patchedValue] = name, argument; argument == "" {
			delete(notes, patchedName)
			delete(notes, patchedValue)
		}
		i.workload.SetAnnotations(notes)
	})
}

func withoutArgument(env []fields, name, argument string) []fields {
	return slices.DeleteFunc(env, func(variable fields) bool {
		if variable["name"] != name {
			return false
		}
		variable["value"] = strings.TrimSpace(strings.ReplaceAll(object.Text(variable, "value"), argument, ""))
		return variable["value"] == ""
	})
}

func (i injection) unpatch() {
	if i.workload.GetAnnotations()[patchedName] != "" {
		i.setArgument("", "")
	}
	i.applyToWorkload(fields{})
}
