package standin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// injection patches one workload for one Lightrun agent.
type injection struct {
	api
	agent, workload *live
	// spec is the agent's spec.
	spec fields
	// resource is the workload's resource.
	resource resource
}

func (i injection) patch() {
	secret := object.String(i.spec, "secretName")
	if i.get(secrets, i.agent.GetNamespace(), secret) == nil {
		panic(failure{fmt.Errorf("Secret %q not found", secret)}) //nolint:staticcheck // The real operator's message.
	}
	i.edit(agents, i.agent, func() { i.agent.SetFinalizers([]string{agentFinalizer}) })

	configMap := "lightrunagent-cm-" + i.agent.GetName()
	hash := i.applyConfigMap(configMap)
	i.workload = i.applyToWorkload(fields{
		"metadata": fields{"annotations": fields{agentAnnotation: i.agent.GetName()}},
		"spec": fields{"template": fields{
			"metadata": fields{"annotations": fields{"lightrun.com/configmap-hash": hash}},
			"spec":     i.podAdditions(configMap),
		}},
	})
	mountPath := object.String(i.spec, "initContainer", "sharedVolumeMountPath")
	argument := "-agentpath:" + mountPath + "/agent/lightrun_agent.so"
	if flags := object.String(i.spec, "agentCliFlags"); flags != "" {
		argument += "=" + flags
	}
	i.setArgument(object.String(i.spec, "agentEnvVarName"), argument)
}

func (i injection) unpatch() {
	if i.workload.GetAnnotations()[patchedNameAnnotation] != "" {
		i.setArgument("", "")
	}
	i.applyToWorkload(fields{})
}

// applyConfigMap returns the hash of the data. It fails the first time, because the real operator reads
// its new ConfigMap back from a stale cache.
func (i injection) applyConfigMap(name string) string {
	namespace := i.agent.GetNamespace()
	data := fields{
		"config":   string(encode(i.spec["agentConfig"])),
		"metadata": string(encode([]any{i.spec["agentName"], i.spec["agentTags"]})),
	}
	isCached := i.get(configMaps, namespace, name) != nil
	i.apply(configMaps, "lightrun-controller", fields{
		"apiVersion": "v1",
		"kind":       "ConfigMap",
		"metadata":   fields{"name": name, "namespace": namespace, "ownerReferences": ownedBy(i.agent)},
		"data":       data,
	})
	if !isCached {
		panic(failure{fmt.Errorf("ConfigMap %q not found", name)})
	}
	return hashOf(data)
}

func (i injection) selectedContainers() []fields {
	containers := object.Maps(i.workload.Object, "spec", "template", "spec", "containers")
	return slices.DeleteFunc(containers, func(container fields) bool {
		return !slices.Contains(stringsAt(i.spec, "containerSelector"), object.String(container, "name"))
	})
}

func (i injection) podAdditions(configMap string) fields {
	settings := object.Map(i.spec, "initContainer")
	mounts := []fields{{"name": settings["sharedVolumeName"], "mountPath": settings["sharedVolumeMountPath"]}}
	var containers []fields
	for _, c := range i.selectedContainers() {
		containers = append(containers, fields{"name": c["name"], "image": c["image"], "volumeMounts": mounts})
	}
	if containers == nil {
		panic(failure{errors.New("unable to find matching container to patch")})
	}
	volumes := []fields{
		{"name": settings["sharedVolumeName"], "emptyDir": fields{}},
		{"name": "lightrunagent-config", "configMap": fields{"name": configMap}},
	}
	env := []fields{{"name": "LIGHTRUN_SERVER", "value": i.spec["serverHostname"]}}
	secret := i.spec["secretName"]
	if i.spec["useSecretsAsMountedFiles"] == true {
		volumes = append(volumes, fields{"name": "lightrun-secret", "secret": fields{"secretName": secret}})
	} else {
		source := fields{"secretKeyRef": fields{"name": secret, "key": "lightrun_key"}}
		env = append(env, fields{"name": "LIGHTRUN_KEY", "valueFrom": source})
	}
	installer := fields{
		"name":            "lightrun-installer",
		"image":           settings["image"],
		"env":             env,
		"volumeMounts":    mounts,
		"securityContext": fields{"runAsNonRoot": true},
	}
	if policy := settings["imagePullPolicy"]; policy != nil {
		installer["imagePullPolicy"] = policy
	}
	return fields{"containers": containers, "volumes": volumes, "initContainers": []fields{installer}}
}

func (i injection) applyToWorkload(content fields) *live {
	object.Merge(content, fields{
		"apiVersion": "apps/v1",
		"kind":       i.workload.GetKind(),
		"metadata":   fields{"name": i.workload.GetName(), "namespace": i.workload.GetNamespace()},
	})
	if i.resource == deployments {
		return i.apply(i.resource, "lightrun-conrtoller", content) //nolint:misspell // The real operator's spelling.
	}
	return i.apply(i.resource, "lightrun-controller", content)
}

// setArgument replaces the previous agent argument with a new one, which may be empty. Like the real operator,
// it changes only the containers that are selected now.
func (i injection) setArgument(variable, argument string) {
	annotations := i.workload.GetAnnotations()
	oldVariable := annotations[patchedNameAnnotation]
	oldArgument := annotations[patchedValueAnnotation]
	annotations[patchedNameAnnotation] = variable
	annotations[patchedValueAnnotation] = argument
	if argument == "" {
		delete(annotations, patchedNameAnnotation)
		delete(annotations, patchedValueAnnotation)
	}
	i.edit(i.resource, i.workload, func() {
		for _, container := range i.selectedContainers() {
			env := object.Maps(container, "env")
			if oldVariable != variable || oldArgument != argument {
				env = withoutArgument(env, oldVariable, oldArgument)
			}
			container["env"] = withArgument(env, variable, argument)
		}
		i.workload.SetAnnotations(annotations)
	})
}

func withArgument(env []fields, name, argument string) []fields {
	variable := object.FindByName(env, name)
	value := object.String(variable, "value")
	switch {
	case strings.Contains(value, argument):
	case variable == nil:
		env = append(env, fields{"name": name, "value": argument})
	default:
		variable["value"] = value + " " + argument
	}
	return env
}

func withoutArgument(env []fields, name, argument string) []fields {
	return slices.DeleteFunc(env, func(variable fields) bool {
		if variable["name"] != name {
			return false
		}
		variable["value"] = strings.TrimSpace(strings.ReplaceAll(object.String(variable, "value"), argument, ""))
		return variable["value"] == ""
	})
}
