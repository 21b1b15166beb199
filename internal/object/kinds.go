package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// These kinds get special handling in more than one package.
var (
	Namespace   = schema.GroupKind{Kind: "Namespace"}
	Secret      = schema.GroupKind{Kind: "Secret"}
	PVC         = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	PV          = schema.GroupKind{Kind: "PersistentVolume"}
	Node        = schema.GroupKind{Kind: "Node"}
	Service     = schema.GroupKind{Kind: "Service"}
	Pod         = schema.GroupKind{Kind: "Pod"}
	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	CRD         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// builtIn lists the built-in kinds by API group, so that a plan knows their scope without a cluster.
var builtIn = map[string]struct{ namespaced, clusterScoped []string }{
	"": {
		namespaced: []string{
			"ConfigMap", "Endpoints", "Event", "LimitRange", "PersistentVolumeClaim", "Pod", "PodTemplate",
			"ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
		},
		clusterScoped: []string{"Namespace", "Node", "PersistentVolume"},
	},
	"admissionregistration.k8s.io": {clusterScoped: []string{
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	}},
	"apiextensions.k8s.io":   {clusterScoped: []string{"CustomResourceDefinition"}},
	"apiregistration.k8s.io": {clusterScoped: []string{"APIService"}},
	"apps": {
		namespaced: []string{"ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	},
	"autoscaling":                  {namespaced: []string{"HorizontalPodAutoscaler"}},
	"batch":                        {namespaced: []string{"CronJob", "Job"}},
	"certificates.k8s.io":          {clusterScoped: []string{"CertificateSigningRequest", "ClusterTrustBundle"}},
	"coordination.k8s.io":          {namespaced: []string{"Lease"}},
	"discovery.k8s.io":             {namespaced: []string{"EndpointSlice"}},
	"events.k8s.io":                {namespaced: []string{"Event"}},
	"extensions":                   {},
	"flowcontrol.apiserver.k8s.io": {clusterScoped: []string{"FlowSchema", "PriorityLevelConfiguration"}},
	"networking.k8s.io": {
		namespaced:    []string{"Ingress", "NetworkPolicy"},
		clusterScoped: []string{"IPAddress", "IngressClass", "ServiceCIDR"},
	},
	"node.k8s.io": {clusterScoped: []string{"RuntimeClass"}},
	"policy":      {namespaced: []string{"PodDisruptionBudget"}},
	"rbac.authorization.k8s.io": {
		namespaced:    []string{"Role", "RoleBinding"},
		clusterScoped: []string{"ClusterRole", "ClusterRoleBinding"},
	},
	"resource.k8s.io": {
		namespaced:    []string{"ResourceClaim", "ResourceClaimTemplate"},
		clusterScoped: []string{"DeviceClass", "ResourceSlice"},
	},
	"scheduling.k8s.io": {clusterScoped: []string{"PriorityClass"}},
	"storage.k8s.io": {
		namespaced:    []string{"CSIStorageCapacity"},
		clusterScoped: []string{"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	},
}

// IsBuiltInGroup reports whether an API group is built into Kubernetes, so no CRD can add a kind to it.
func IsBuiltInGroup(group string) bool {
	_, ok := builtIn[group]
	return ok
}

// BuiltInScope reports whether a built-in kind is namespaced. For any other kind, known is false.
func BuiltInScope(kind schema.GroupKind) (namespaced, known bool) {
	group := builtIn[kind.Group]
	namespaced = slices.Contains(group.namespaced, kind.Kind)
	return namespaced, namespaced || slices.Contains(group.clusterScoped, kind.Kind)
}

// BuiltInKind finds a built-in kind by name, ignoring case. The core group takes precedence.
func BuiltInKind(name string) (kind schema.GroupKind, found bool) {
	for group, kinds := range builtIn {
		for _, candidate := range slices.Concat(kinds.namespaced, kinds.clusterScoped) {
			if strings.EqualFold(candidate, name) && (!found || group == "") {
				kind = schema.GroupKind{Group: group, Kind: candidate}
				found = true
			}
		}
	}
	return kind, found
}
