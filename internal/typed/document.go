package typed

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Meta holds the arguments that every typed resource has for its main object.
type Meta struct {
	// Namespace is empty for a cluster-scoped kind.
	Namespace   string
	Name        string
	Labels      map[string]string
	Annotations map[string]string
	// Overrides is merged into the main object last.
	Overrides Fields
}

// ID names an object in the resource's namespace.
func (m Meta) ID(kind schema.GroupKind, name string) object.ID {
	return object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: m.Namespace, Name: name}
}

// BuildMain builds the main object from three layers, each of which takes precedence over the one before:
// the user's labels and annotations, the given fields, and the user's overrides.
func (m Meta) BuildMain(kind schema.GroupVersionKind, fields Fields) (manifest.Document, error) {
	overrides := ToFields(m.Overrides)
	if setsIdentity(overrides) {
		return manifest.Document{}, InvalidArgument("overrides", "it cannot change which object this is. "+
			"Remove apiVersion, kind, metadata.name and metadata.namespace from it")
	}
	content := ToFields(Fields{"metadata": Fields{"labels": m.Labels, "annotations": m.Annotations}})
	object.Merge(content, ToFields(fields))
	object.Merge(content, overrides)
	document, err := BuildObject(kind, m.Namespace, m.Name, content)
	if err != nil {
		return document, InvalidArgument("overrides", "%w", err)
	}
	return document, nil
}

func setsIdentity(fields Fields) bool {
	metadata := object.Map(fields, "metadata")
	return fields["apiVersion"] != nil || fields["kind"] != nil ||
		metadata["name"] != nil || metadata["namespace"] != nil
}

// BuildObject builds an object from its identity and its other fields. It leaves out null fields.
func BuildObject(kind schema.GroupVersionKind, namespace, name string, fields Fields) (manifest.Document, error) {
	metadata := Fields{"name": name}
	if namespace != "" {
		metadata["namespace"] = namespace
	}
	content := ToFields(fields)
	object.Merge(content, Fields{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "metadata": metadata})
	documents, err := manifest.FromValue(kind.Kind, content)
	if err != nil {
		return manifest.Document{}, err
	}
	documents[0].Origin = "" // There is no file for errors to point to.
	return documents[0], nil
}
