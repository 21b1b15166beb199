// Package foreign reads the state that other providers keep of one Kubernetes object.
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

// Both providers write under their user agent, except with server-side apply.
const userAgent = "HashiCorp"

// Source is what a resource's state says of its object.
type Source struct {
	ID object.ID
	// UID is empty if the other provider stored none.
	UID string
	// FieldManagers are the names under which the other provider wrote the object.
	FieldManagers []string
	// Keeps says that a destroy leaves it.
	Keeps bool
}

// Object reads a resource's state, which is JSON.
func Object(provider, resourceType string, state []byte) (Source, error) {
	switch {
	case provider == "kubernetes" && resourceType == "kubernetes_manifest":
		return fromManifest(state)
	case provider == "kubernetes":
		return fromTyped(resourceType, state)
	case resourceType == "kubectl_manifest":
		return fromKubectl(state)
	default:
		return Source{}, fmt.Errorf("only kubernetes_manifest, the typed kubernetes_* resources and kubectl_manifest can become a blueprint, not a %s", resourceType)
	}
}

type metadata struct{ Name, Namespace, UID string }

func moved(kind schema.GroupKind, m metadata, managers ...string) (Source, error) {
	if kind.Kind == "" || m.Name == "" {
		return Source{}, errors.New("its state names no object: apply it with its own provider first")
	}
	if namespaced, known := object.BuiltInScope(kind); namespaced {
		m.Namespace = cmp.Or(m.Namespace, "default")
	} else if known {
		m.Namespace = ""
	}
	id := object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: m.Namespace, Name: m.Name}
	return Source{ID: id, UID: m.UID, FieldManagers: managers}, nil
}

func kindOf(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

func fromManifest(state []byte) (Source, error) {
	var source struct {
		// Unlike manifest, object is there after an import too.
		Object struct {
			Value struct {
				APIVersion, Kind string
				Metadata         metadata
			}
		}
		FieldManager []struct{ Name string } `json:"field_manager"`
	}
	if err := json.Unmarshal(state, &source); err != nil {
		return Source{}, err
	}
	manager := "Terraform"
	for _, block := range source.FieldManager {
		manager = cmp.Or(block.Name, manager)
	}
	live := source.Object.Value
	return moved(kindOf(live.APIVersion, live.Kind), live.Metadata, manager)
}

var typeName = regexp.MustCompile(`^kubernetes_(?:default_)?(.+?)(?:_v\d+(?:beta\d+)?)?$`)

func fromTyped(resourceType string, state []byte) (Source, error) {
	kind, isKind := object.BuiltInKind(strings.ReplaceAll(typeName.ReplaceAllString(resourceType, "$1"), "_", ""))
	if !isKind {
		return Source{}, fmt.Errorf(`a %s does not own a whole object. Forget it with a removed block, and declare its fields in a blueprint with if_exists = "patch"`, resourceType)
	}
	var source struct{ Metadata json.RawMessage }
	if err := json.Unmarshal(state, &source); err != nil {
		return Source{}, err
	}
	var m metadata // It is a list of one in the older types, and an object in the newer.
	if err := json.Unmarshal(bytes.Trim(source.Metadata, "[]"), &m); err != nil {
		return Source{}, err
	}
	return moved(kind, m, userAgent)
}

var namespaceInLink = regexp.MustCompile(`/namespaces/([^/]+)/[^/]+/`)

func fromKubectl(state []byte) (Source, error) {
	var source struct {
		metadata
		ID, Kind     string
		APIVersion   string `json:"api_version"`
		FieldManager string `json:"field_manager"`
		ApplyOnly    bool   `json:"apply_only"`
	}
	if err := json.Unmarshal(state, &source); err != nil {
		return Source{}, err
	}
	if source.Namespace = ""; namespaceInLink.MatchString(source.ID) { // The attribute has only what the YAML said.
		source.Namespace = namespaceInLink.FindStringSubmatch(source.ID)[1]
	}
	found, err := moved(kindOf(source.APIVersion, source.Kind), source.metadata, userAgent, "kubectl-client-side-apply", cmp.Or(source.FieldManager, "kubectl"))
	found.Keeps = source.ApplyOnly
	return found, err
}
