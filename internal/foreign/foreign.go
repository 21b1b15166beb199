// Package foreign reads the state that other providers keep of one Kubernetes object.
package foreign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Both providers write under their user agent, except with server-side apply.
const userAgent = "HashiCorp"

// Object returns the inventory of a new resource for the object in a resource's state, which is JSON.
func Object(provider, resourceType string, state []byte) (engine.Inventory, error) {
	switch {
	case provider == "kubernetes" && resourceType == "kubernetes_manifest":
		return fromManifest(state)
	case provider == "kubernetes":
		return fromTyped(resourceType, state)
	case resourceType == "kubectl_manifest":
		return fromKubectl(state)
	default:
		return engine.Inventory{}, fmt.Errorf("only kubernetes_manifest, the typed kubernetes_* resources and kubectl_manifest can become a blueprint, not a %s", resourceType)
	}
}

type metadata struct{ Name, Namespace, UID string }

func moved(kind schema.GroupKind, m metadata, managers ...string) (engine.Inventory, error) {
	if kind.Kind == "" || m.Name == "" {
		return engine.Inventory{}, fmt.Errorf("its state names no object: apply it with its own provider first")
	}
	if namespaced, known := object.BuiltInScope(kind); namespaced {
		m.Namespace = cmp.Or(m.Namespace, "default")
	} else if known {
		m.Namespace = ""
	}
	return engine.Moved(object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: m.Namespace, Name: m.Name}, m.UID, engine.Move{Managers: managers}), nil
}

func kindOf(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

func fromManifest(state []byte) (engine.Inventory, error) {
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
		return engine.Inventory{}, err
	}
	manager := "Terraform"
	for _, block := range source.FieldManager {
		manager = cmp.Or(block.Name, manager)
	}
	live := source.Object.Value
	return moved(kindOf(live.APIVersion, live.Kind), live.Metadata, manager)
}

var typeName = regexp.MustCompile(`^kubernetes_(?:default_)?(.+?)(?:_v\d+(?:beta\d+)?)?$`)

func fromTyped(resourceType string, state []byte) (engine.Inventory, error) {
	kind, isKind := object.BuiltInKind(strings.ReplaceAll(typeName.ReplaceAllString(resourceType, "$1"), "_", ""))
	if !isKind {
		return engine.Inventory{}, fmt.Errorf(`a %s does not own a whole object. Forget it with a removed block, and declare its fields in a blueprint with if_exists = "patch"`, resourceType)
	}
	var source struct{ Metadata [1]metadata }
	if err := json.Unmarshal(state, &source); err != nil {
		return engine.Inventory{}, err
	}
	return moved(kind, source.Metadata[0], userAgent)
}

var namespaceInLink = regexp.MustCompile(`/namespaces/([^/]+)/[^/]+/`)

func fromKubectl(state []byte) (engine.Inventory, error) {
	var source struct {
		metadata
		ID, Kind     string
		APIVersion   string `json:"api_version"`
		FieldManager string `json:"field_manager"`
	}
	if err := json.Unmarshal(state, &source); err != nil {
		return engine.Inventory{}, err
	}
	if source.Namespace = ""; namespaceInLink.MatchString(source.ID) { // The attribute has only what the YAML said.
		source.Namespace = namespaceInLink.FindStringSubmatch(source.ID)[1]
	}
	return moved(kindOf(source.APIVersion, source.Kind), source.metadata, userAgent, "kubectl-client-side-apply", cmp.Or(source.FieldManager, "kubectl"))
}
