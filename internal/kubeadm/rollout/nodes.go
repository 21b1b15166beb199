package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// These annotations of a Node are stored formats.
const (
	// stepAnnotation has the step that the node is in the middle of.
	stepAnnotation = "kubewright.io/updating"
	// cordonAnnotation says that the cordon is ours to lift.
	cordonAnnotation = "kubewright.io/cordoned"
	// pendingAnnotation lists the components that do not have the cluster's settings yet.
	pendingAnnotation = "kubewright.io/pending-settings"
)

// step is a value of stepAnnotation.
type step string

const (
	upgradingControlPlane step = "control-plane"
	upgradingKubelet      step = "kubelet"
	reconfiguring         step = "settings"
	renewing              step = "certificates"
)

// node is the part of a Node that a rollout needs.
type node struct {
	name           string
	isControlPlane bool
	isReady        bool
	isCordoned     bool
	kubeletVersion string

	step        step
	isOurCordon bool
	pending     []component
}

func (n node) isUnavailable() bool { return !n.isReady || n.step != "" }

// nodeTemplate prints a short line for each Node, because the JSON of a large cluster's would exceed a script's output.
const nodeTemplate = `{{range .items}}name={{.metadata.name}} version={{.status.nodeInfo.kubeletVersion}}` +
	`{{if .spec.unschedulable}} cordoned=true{{end}}` +
	`{{range .status.conditions}}{{if eq .type "Ready"}}` +
	` ready={{.status}} message={{urlquery .message}}{{end}}{{end}}` +
	`{{range $key, $_ := .metadata.labels}}` +
	`{{if eq $key "node-role.kubernetes.io/control-plane"}} role=true{{end}}{{end}}` +
	`{{range $key, $value := .metadata.annotations}}` +
	`{{if eq $key "` + stepAnnotation + `" "` + cordonAnnotation + `" "` + pendingAnnotation + `"}}` +
	` {{$key}}={{urlquery $value}}{{end}}{{end}}{{"\n"}}{{end}}`

// listNodes returns the control planes first.
func (c *cluster) listNodes(ctx context.Context) ([]node, error) {
	script := remote.Script("kubectl get nodes --output go-template --template %s", nodeTemplate)
	output, err := c.kubectl(ctx, "listing the Nodes", script)
	return parseNodes(output), err
}

func parseNodes(output string) []node {
	var controlPlanes, workers []node
	hasPodNetwork := strings.Contains(output, " ready=True ")
	for line := range strings.Lines(output) {
		fields, _ := url.ParseQuery(strings.Join(strings.Fields(line), "&")) // The template has escaped the values.
		// Until a pod network is installed, no node can be more ready than that.
		awaitsNetwork := !hasPodNetwork && strings.Contains(fields.Get("message"), "NetworkPluginNotReady")
		n := node{
			name:           fields.Get("name"),
			isControlPlane: fields.Has("role"),
			isReady:        fields.Get("ready") == "True" || awaitsNetwork,
			isCordoned:     fields.Has("cordoned"),
			kubeletVersion: strings.TrimPrefix(fields.Get("version"), "v"),
			step:           step(fields.Get(stepAnnotation)),
			isOurCordon:    fields.Has(cordonAnnotation),
			pending:        parseComponents(fields.Get(pendingAnnotation)),
		}
		if n.isControlPlane {
			controlPlanes = append(controlPlanes, n)
		} else {
			workers = append(workers, n)
		}
	}
	return slices.Concat(controlPlanes, workers)
}

func (c *cluster) readNode(ctx context.Context, name string) (node, error) {
	nodes, err := c.listNodes(ctx)
	if err != nil {
		return node{}, err
	}
	return nodeNamed(nodes, name)
}

func nodeNamed(nodes []node, name string) (node, error) {
	i := slices.IndexFunc(nodes, func(n node) bool { return n.name == name })
	if i < 0 {
		return node{}, fmt.Errorf("the cluster has no Node %s", name)
	}
	return nodes[i], nil
}

// nodePatch is a merge patch. A nil annotation is removed.
type nodePatch struct {
	annotations   map[string]any
	unschedulable *bool
}

func (p nodePatch) script(name string) string {
	patch := map[string]any{"metadata": map[string]any{"annotations": p.annotations}}
	if p.unschedulable != nil {
		patch["spec"] = map[string]any{"unschedulable": *p.unschedulable}
	}
	text, _ := json.Marshal(patch) // It has only strings and booleans.
	return remote.Script("kubectl patch node %s --type merge --patch %s\n", name, string(text))
}

func (c *cluster) patchNode(ctx context.Context, name string, patch nodePatch) error {
	_, err := c.kubectl(ctx, "updating the Node "+name, patch.script(name))
	return err
}

// unfinishedWorkOfNode describes what a Node's annotations say remains to be done.
func unfinishedWorkOfNode(annotations map[string]string) (lines []string) {
	if step := annotations[stepAnnotation]; step != "" {
		lines = append(lines, "its update ("+step+") did not finish")
	}
	if pending := annotations[pendingAnnotation]; pending != "" {
		lines = append(lines, "it does not have the cluster's settings yet ("+pending+")")
	}
	return lines
}
