package kube

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Resource is an API resource: one kind, as the server serves it in one version.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
}

var coreV1 = schema.GroupVersion{Version: "v1"}

// Every cluster serves these core resources, so they need no discovery.
var (
	PVCs       = Resource{coreV1.WithKind("PersistentVolumeClaim"), "persistentvolumeclaims", true}
	Namespaces = Resource{coreV1.WithKind("Namespace"), "namespaces", false}
	Pods       = Resource{coreV1.WithKind("Pod"), "pods", true}

	serviceAccounts = Resource{coreV1.WithKind("ServiceAccount"), "serviceaccounts", true}
)

// Ref refers to one object of a Resource.
type Ref struct {
	Resource
	Namespace string
	Name      string
}

// At returns a reference to an object. It ignores the namespace if the kind is cluster-scoped.
func (r Resource) At(namespace, name string) Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return Ref{Resource: r, Namespace: namespace, Name: name}
}

// ID returns the object's ID, which does not depend on the API version.
func (r Ref) ID() object.ID {
	return object.ID{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("/api", gv.Version)
	}
	return path.Join("/apis", gv.Group, gv.Version)
}

// collectionRequest points a request at the resource in a namespace, or in all namespaces for "".
func (r Resource) collectionRequest(request *rest.Request, namespace string) *rest.Request {
	return request.
		AbsPath(apiPath(r.GroupVersion())).
		NamespaceIfScoped(namespace, r.Namespaced && namespace != "").
		Resource(r.Plural)
}

// objectRequest points a request at the object.
func (r Ref) objectRequest(request *rest.Request) *rest.Request {
	return r.collectionRequest(request, r.Namespace).Name(r.Name)
}
