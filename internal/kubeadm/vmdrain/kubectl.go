package vmdrain

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Kubectl runs a script in which kubectl is the cluster's admin, and returns its output. It implements handover.Reader.
type Kubectl func(ctx context.Context, title, script string) (string, error)

// Get returns nil if the object does not exist.
func (run Kubectl) Get(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	script := remote.Script("kubectl get %s %s --namespace %s --ignore-not-found --output json",
		id.GroupKind().String(), id.Name, id.Namespace)
	objects, err := run.read(ctx, "reading "+id.String(), script)
	if len(objects) == 0 {
		return nil, err
	}
	return objects[0], nil
}

// List returns nothing if the kind does not exist. Of the query, it uses only the namespace and the label selector.
func (run Kubectl) List(
	ctx context.Context, kind schema.GroupKind, query kube.ListOptions,
) ([]*unstructured.Unstructured, error) {
	return run.list(ctx, kind, query.Namespace, query.LabelSelector, "[*]")
}

// notServed has a second form for a kind that is gone, but is still in kubectl's cache.
var notServed = regexp.MustCompile(`the server (doesn't have a resource type|could not find the requested resource)`)

// list takes a JSONPath subscript that selects the items, because a script's output is limited.
func (run Kubectl) list(
	ctx context.Context, kind schema.GroupKind, namespace, selector, items string,
) ([]*unstructured.Unstructured, error) {
	scope := "--all-namespaces"
	if namespace != "" {
		scope = "--namespace=" + namespace
	}
	script := remote.Script("kubectl get %s %s --selector %s --output %s",
		kind.String(), scope, selector, "jsonpath={.items"+items+"}")
	objects, err := run.read(ctx, "listing "+kind.String(), script)
	if err != nil && notServed.MatchString(err.Error()) {
		return nil, nil
	}
	return objects, err
}

// read runs a script that prints any number of objects as JSON.
func (run Kubectl) read(ctx context.Context, title, script string) (objects []*unstructured.Unstructured, _ error) {
	output, err := run(ctx, title, script)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(strings.NewReader(output)); decoder.More(); {
		live := &unstructured.Unstructured{}
		if err := decoder.Decode(live); err != nil {
			return nil, fmt.Errorf("%s: decoding kubectl's output: %w", title, err)
		}
		objects = append(objects, live)
	}
	return objects, nil
}
