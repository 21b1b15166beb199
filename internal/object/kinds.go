package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that more than one package treats specially.
var (
	Namespace   = schema.GroupKind{Kind: "Namespace"}
	Secret      = schema.GroupKind{Kind: "Secret"}
	Claim       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Volume      = schema.GroupKind{Kind: "PersistentVolume"}
	Node        = schema.GroupKind{Kind: "Node"}
	Pod         = schema.GroupKind{Kind: "Pod"}
	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	CRD         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// builtIn lists Kubernetes' own kinds by group, so that a plan knows their scope without a cluster.
var builtIn = map[string]struct{ namespaced, clusterWide []string }{
	"": {
		namespaced: []string{
			"ConfigMap", "Endpoints", "Event", "LimitRange", "PersistentVolumeClaim", "Pod", "PodTemplate",
			"ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
		},
		clusterWide: []string{"Namespace", "Node", "PersistentVolume"},
	},
	"admissionregistration.k8s.io": {clusterWide: []string{
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	}},
	"apiextensions.k8s.io":         {clusterWide: []string{"CustomResourceDefinition"}},
	"apiregistration.k8s.io":       {clusterWide: []string{"APIService"}},
	"apps":                         {namespaced: []string{"ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"}},
	"autoscaling":                  {namespaced: []string{"HorizontalPodAutoscaler"}},
	"batch":                        {namespaced: []string{"CronJob", "Job"}},
	"certificates.k8s.io":          {clusterWide: []string{"CertificateSigningRequest", "ClusterTrustBundle"}},
	"coordination.k8s.io":          {namespaced: []string{"Lease"}},
	"discovery.k8s.io":             {namespaced: []string{"EndpointSlice"}},
	"events.k8s.io":                {namespaced: []string{"Event"}},
	"extensions":                   {},
	"flowcontrol.apiserver.k8s.io": {clusterWide: []string{"FlowSchema", "PriorityLevelConfiguration"}},
	"networking.k8s.io": {
		namespaced:  []string{"Ingress", "NetworkPolicy"},
		clusterWide: []string{"IPAddress", "IngressClass", "ServiceCIDR"},
	},
	"node.k8s.io": {clusterWide: []string{"RuntimeClass"}},
	"policy":      {namespaced: []string{"PodDisruptionBudget"}},
	"rbac.authorization.k8s.io": {
		namespaced:  []string{"Role", "RoleBinding"},
		clusterWide: []string{"ClusterRole", "ClusterRoleBinding"},
	},
	"resource.k8s.io": {
		namespaced:  []string{"ResourceClaim", "ResourceClaimTemplate"},
		clusterWide: []string{"DeviceClass", "ResourceSlice"},
	},
	"scheduling.k8s.io": {clusterWide: []string{"PriorityClass"}},
	"storage.k8s.io": {
		namespaced:  []string{"CSIStorageCapacity"},
		clusterWide: []string{"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	},
}

// IsBuiltInGroup reports whether a group is Kubernetes' own, so that no CRD will ever serve it.
func IsBuiltInGroup(group string) bool {
	_, ok := builtIn[group]
	return ok
}

// BuiltInScope reports whether a kind is namespaced, if it is one of Kubernetes' own.
func BuiltInScope(kind schema.GroupKind) (namespaced, known bool) {
	group := builtIn[kind.Group]
	namespaced = slices.Contains(group.namespaced, kind.Kind)
	return namespaced, namespaced || slices.Contains(group.clusterWide, kind.Kind)
}

// BuiltInKind finds one of Kubernetes' own kinds by name alone, in any case. The core group wins.
func BuiltInKind(name string) (kind schema.GroupKind, found bool) {
	for group, kinds := range builtIn {
		for _, candidate := range slices.Concat(kinds.namespaced, kinds.clusterWide) {
			if strings.EqualFold(candidate, name) && (!found || group == "") {
				kind, found = schema.GroupKind{Group: group, Kind: candidate}, true
			}
		}
	}
	return kind, found
}

// Definition is what a CustomResourceDefinition says of the kind that it adds.
type Definition struct {
	Kind       schema.GroupKind
	Namespaced bool
	Served     []string
}

// DefinitionIn reads a CustomResourceDefinition; ok is false for any other object.
func DefinitionIn(u *unstructured.Unstructured) (definition Definition, ok bool) {
	if u.GroupVersionKind().GroupKind() != CRD {
		return Definition{}, false
	}
	definition.Kind = schema.GroupKind{Group: Text(u.Object, "spec", "group"), Kind: Text(u.Object, "spec", "names", "kind")}
	definition.Namespaced = Text(u.Object, "spec", "scope") == "Namespaced"
	for _, version := range Maps(u.Object, "spec", "versions") {
		if version["served"] == true {
			definition.Served = append(definition.Served, Text(version, "name"))
		}
	}
	return definition, true
}
