// Package foreign reads the state of other providers' resources, so that a moved block can turn them into blueprints.
package foreign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// userAgent is the field manager of the kubernetes and kubectl providers when they do not use server-side apply.
const userAgent = "HashiCorp"

// Source describes the object that another provider's resource manages.
type Source struct {
	ID object.ID
	// UID is empty if the other provider stored none.
	UID string
	// FieldManagers are the names under which the other provider wrote the object.
	FieldManagers []string
	// Keeps is true if the other provider's destroy would leave the object on the cluster.
	Keeps bool
}

// ParseState parses the JSON state of a resource of the kubernetes or kubectl provider.
func ParseState(provider, resourceType string, state []byte) (Source, error) {
	switch {
	case provider == "kubernetes" && resourceType == "kubernetes_manifest":
		return fromManifest(state)
	case provider == "kubernetes":
		return fromTyped(resourceType, state)
	case resourceType == "kubectl_manifest":
		return fromKubectl(state)
	default:
		return Source{}, fmt.Errorf("a %s cannot be moved to a blueprint: only kubernetes_manifest, the typed "+
			"kubernetes_* resources and kubectl_manifest can. Import its objects instead", resourceType)
	}
}

type metadata struct{ Name, Namespace, UID string }

func newSource(kind schema.GroupKind, m metadata, managers ...string) (Source, error) {
	if kind.Kind == "" || m.Name == "" {
		return Source{}, errors.New("the resource's state names no object: apply it with its own provider first")
	}
	namespaced, known := object.BuiltInScope(kind)
	switch {
	case namespaced:
		m.Namespace = cmp.Or(m.Namespace, "default")
	case known:
		m.Namespace = ""
	}
	id := object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: m.Namespace, Name: m.Name}
	return Source{ID: id, UID: m.UID, FieldManagers: managers}, nil
}

func kindOf(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

func fromManifest(state []byte) (Source, error) {
	var attributes struct {
		// The `manifest` attribute is null after an import, but `object` is always set.
		Object struct {
			Value struct {
				APIVersion, Kind string
				Metadata         metadata
			}
		}
		FieldManager []struct{ Name string } `json:"field_manager"`
	}
	if err := json.Unmarshal(state, &attributes); err != nil {
		return Source{}, fmt.Errorf("parsing the state of a kubernetes_manifest: %w. Replace the moved block "+
			"with a removed block that has destroy = false, and then import the object", err)
	}
	manager := "Terraform"
	for _, block := range attributes.FieldManager {
		manager = cmp.Or(block.Name, manager)
	}
	live := attributes.Object.Value
	return newSource(kindOf(live.APIVersion, live.Kind), live.Metadata, manager)
}

// kindInTypeName captures "daemon_set" from "kubernetes_daemon_set_v1".
var kindInTypeName = regexp.MustCompile(`^kubernetes_(?:default_)?(.+?)(?:_v\d+(?:beta\d+)?)?$`)

func fromTyped(resourceType string, state []byte) (Source, error) {
	kindName := strings.ReplaceAll(kindInTypeName.ReplaceAllString(resourceType, "$1"), "_", "")
	kind, ok := object.BuiltInKind(kindName)
	if !ok {
		return Source{}, fmt.Errorf("a %s does not own a whole object, so it cannot be moved. Remove it from state "+
			`with a removed block, and declare its fields in a blueprint with if_exists = "patch"`, resourceType)
	}
	var attributes struct{ Metadata json.RawMessage }
	if err := json.Unmarshal(state, &attributes); err != nil {
		return Source{}, fmt.Errorf("parsing the state of a %s: %w. Replace the moved block "+
			"with a removed block that has destroy = false, and then import the object", resourceType, err)
	}
	// Older resource types store the metadata as a list of one object, and newer types as an object.
	var m metadata
	if err := json.Unmarshal(bytes.Trim(attributes.Metadata, "[]"), &m); err != nil {
		return Source{}, fmt.Errorf("parsing the metadata of a %s: %w. Replace the moved block "+
			"with a removed block that has destroy = false, and then import the object", resourceType, err)
	}
	return newSource(kind, m, userAgent)
}

var namespaceInAPIPath = regexp.MustCompile(`/namespaces/([^/]+)/[^/]+/`)

func fromKubectl(state []byte) (Source, error) {
	var attributes struct {
		metadata
		ID, Kind     string
		APIVersion   string `json:"api_version"`
		FieldManager string `json:"field_manager"`
		ApplyOnly    bool   `json:"apply_only"`
	}
	if err := json.Unmarshal(state, &attributes); err != nil {
		return Source{}, fmt.Errorf("parsing the state of a kubectl_manifest: %w. Replace the moved block "+
			"with a removed block that has destroy = false, and then import the object", err)
	}
	// The namespace attribute only repeats the YAML. The ID is the object's API path, which has the real namespace.
	attributes.Namespace = ""
	match := namespaceInAPIPath.FindStringSubmatch(attributes.ID)
	if match != nil {
		attributes.Namespace = match[1]
	}
	managers := []string{userAgent, "kubectl-client-side-apply", cmp.Or(attributes.FieldManager, "kubectl")}
	source, err := newSource(kindOf(attributes.APIVersion, attributes.Kind), attributes.metadata, managers...)
	source.Keeps = attributes.ApplyOnly
	return source, err
}
